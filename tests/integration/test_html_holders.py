"""The HTML report says what holds the blocks of a growing cause."""

from holders_sample import MONITOR, creeping
from system_programs import require_module

require_module("selenium")
pytest_plugins = ["html_fixtures"]


def test_a_cause_has_its_holder_as_text(report, tmp_path):
    writer = creeping([(MONITOR._replace(name="<img src=x>"), 32)])
    page = report(writer.save(tmp_path / "sim.hsp"))
    assert page.texts("#growing .held-by") == [
        "held by the local <img src=x> in main (sim.c:28), through a list of 16 blocks"]
    assert "--inspect" not in page.text("#growing")


def test_without_an_inspection_it_says_how_to_get_one(report, tmp_path):
    page = report(creeping(inspected=()).save(tmp_path / "sim.hsp"))
    assert not page.texts("#growing .held-by")
    assert "run with --inspect=yes or use heapscope ctl PID inspect" in page.text("#growing .hint")
