"""Range planning: allocates options to lines from market evidence and the user's own data."""

from datetime import timedelta
from typing import Literal

DEFAULT_PLAN_NAME = "default"
DEFAULT_OPTION_COUNT, MAX_OPTION_COUNT = 40, 2000
DEFAULT_LEAD_TIME = timedelta(weeks=6)

Hemisphere = Literal["north", "south"]
