import re
from pathlib import Path

import matplotlib.pyplot as plt


def test_the_tutorial_runs_to_its_phase_diagram(root):
    page = (root / "docs" / "tutorial.md").read_text()
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), {})
    plt.close("all")
    assert Path("phase_diagram.png").read_bytes().startswith(b"\x89PNG")
