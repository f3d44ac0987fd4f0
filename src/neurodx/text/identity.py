"""Stored work is taken up again only by the work that it was begun as."""

import json
from collections.abc import Mapping
from typing import Any


def differences(stored: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """The names under which they differ. `stored` has been through JSON, so `now` goes too."""
    plain = json.loads(json.dumps(now))
    return [name for name in {**stored, **plain} if stored.get(name) != plain.get(name)]
