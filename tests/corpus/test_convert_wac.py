import shutil

import pytest

from spacy_aug.errors import InputError

convert_wac = pytest.importorskip("scripts.convert_wac", reason="needs the wac extra")


def test_upstream_gives_the_published_splits(shared_data, tmp_path):
    convert_wac.main(shared_data / "wac" / "upstream.tar.xz", tmp_path)
    for name in ("train.jsonl", "dev.jsonl", "test.jsonl"):
        assert (tmp_path / name).read_bytes() == (shared_data / "wac" / name).read_bytes()


@pytest.mark.parametrize("kind", ["zip", "gztar", None])
def test_upstream_is_found_at_any_depth(save, tmp_path, kind):
    save("w1\n", "up/repo-7d87/id/train.id"), save("", "up/repo-7d87/knp/w/w1.knp")
    source = tmp_path / "up"
    if kind:
        packed = shutil.make_archive(tmp_path / "packed", kind, source)
        source = shutil.move(packed, tmp_path / "download")
    with convert_wac.open_upstream(source) as root:
        assert root.name == "repo-7d87" and (root / "knp/w/w1.knp").exists()


def test_broken_download_is_named(save, tmp_path):
    with pytest.raises(InputError, match="wac.tar.gz: cannot be unpacked"):
        convert_wac.main(save("<html>Not found</html>", "wac.tar.gz"), tmp_path / "out")
    assert not (tmp_path / "out").exists()
