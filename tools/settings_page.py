"""docs/settings.md, from the settings' own declarations."""

import json
from dataclasses import fields
from typing import get_args

from tastedrift.settings import Settings

_INTRODUCTION = """\
# Settings

<!-- Written by `make generate` from the declarations in the code. -->

An option beats a variable, which beats the `--config` file, which beats the default.

```toml
period = "week"
timezone = "Europe/Berlin"
horizons = [1, 12]
type_weights = { purchase = 3, impression = 0 }
patience = { regular = 10 }  # the other stages keep their defaults
```

- An unknown key in the file is refused. `TASTEDRIFT_CONFIG` can name the file.
- A setting's variable is its name in capitals after `TASTEDRIFT_`. A table is JSON, and a list is
  JSON or has commas: `TASTEDRIFT_HORIZONS=1,12`.
- A duration is seconds, or a number with `ms`, `s`, `m`, `h`, `d` or `w`.
- Settings marked **fixed** give stored state its meaning. State that was built with another value
  is refused, naming the setting. Any other setting can change between runs, and affects what is
  computed from then on. Give all workers of an app the same ones.
"""


def generate() -> dict[str, str]:
    lines, defaults = [_INTRODUCTION], Settings()
    for group in reversed(Settings.__bases__):
        lines += [f"## {group.__doc__}\n", "| Setting | Default | Meaning |", "| --- | --- | --- |"]
        for setting in fields(group):
            meta, default = get_args(setting.type)[1], getattr(defaults, setting.name)
            shown = "" if default in (None, "") else f"`{json.dumps(default)}`"
            fixed = " **Fixed.**" if meta.extra["shapes_state"] else ""
            lines.append(f"| `{setting.name}` | {shown} | {meta.description}{fixed} |")
        lines.append("")
    return {"docs/settings.md": "\n".join(lines)}
