"""schemas/openapi.json, which every worker also serves."""

import json

from tastedrift.web.openapi import document


def generate() -> dict[str, str]:
    return {"schemas/openapi.json": json.dumps(document(), indent=2, ensure_ascii=False) + "\n"}
