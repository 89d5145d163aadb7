"""`convert` under a full disk and `kill -9`. The other commands' tests cover their own."""

import errno

import pytest

from tests.support import full_disk, kill_midway, read_rows, run, write_rows


@pytest.mark.parametrize("name", ["out.spacy", "out.jsonl", "out.conll"])
def test_a_full_disk_leaves_the_earlier_output(sample_path, tmp_path, name):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(OSError) as raised, full_disk(1000):
        run("convert", sample_path, tmp_path / name, "--force")
    assert raised.value.errno == errno.EFBIG
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "earlier"}


def test_kill_9_leaves_the_earlier_output(sample_path, tmp_path):
    rows = [{**row, "id": f"{row['id']}-{i}"} for i in range(30) for row in read_rows(sample_path)]
    out = tmp_path / "out.jsonl"
    out.write_text("earlier")
    kill_midway(
        ["convert", write_rows(tmp_path / "in.jsonl", rows), out, "--force"],
        lambda _: any(draft.stat().st_size for draft in tmp_path.glob(".*/out.jsonl")),
    )
    assert out.read_text() == "earlier"
