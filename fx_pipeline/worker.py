"""The Celery application that runs steps: `celery -A fx_pipeline.worker worker`."""

from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from fx_pipeline.defs.cluster import celery_settings, check_cluster
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.settings import load_settings

try:
    check_cluster()
    app = make_app({"config_source": celery_settings(load_settings())})
except UserError as error:
    raise SystemExit(f"Error: {error}") from None
create_task(app)
