"""What an input may hold. Each limit is far above real use; past one, the file is refused."""

MAX_TEXT_BYTES = 64 * 2**20
MAX_DOCUMENT_BYTES = 256 * 2**20
MAX_TABLE_BYTES = 4 * 2**30
PART_BYTES = 12 * 2**20
"""A delimited file larger than this is read a part at a time."""

AMOUNT_DIGITS, AMOUNT_DECIMALS = 18, 8
RATE_DIGITS, RATE_DECIMALS = 12, 18
BPS_DIGITS, BPS_DECIMALS = 6, 6

FIRST_YEAR, LAST_YEAR = 1970, 2199
