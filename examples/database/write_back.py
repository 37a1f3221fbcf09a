"""After a run, replaces the table fx_exceptions with every stored line that does not conform.

It reads the store, which has each line once however the query's window moves.
"""

import os

import pyarrow.dataset as ds
import sqlalchemy as sa

with sa.create_engine(os.environ["FX_SQL_URL"]).begin() as connection:
    table = sa.Table("fx_exceptions", sa.MetaData(), autoload_with=connection)
    connection.execute(table.delete())
    impacts = ds.dataset(".fx-store/impacts")
    for batch in impacts.to_batches(table.columns.keys(), filter=ds.field("finding") != "CONFORMS"):
        if len(batch):
            connection.execute(table.insert(), batch.to_pylist())
