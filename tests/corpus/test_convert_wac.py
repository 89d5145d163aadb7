import shutil

import pytest

from scripts import convert_wac, prepare
from spacy_aug.corpus.read import read_records
from spacy_aug.errors import InputError


def test_upstream_gives_the_published_splits(shared_data, tmp_path):
    prepare.main(shared_data / "wac" / "upstream.tar.xz", tmp_path)
    for name in prepare.SPLITS:
        ours, published = tmp_path / f"{name}.spacy", shared_data / "wac" / f"{name}.jsonl"
        assert read_records(ours) == read_records(published)


def test_other_data_is_split_with_nothing_lost_or_shared(sample_path, tmp_path):
    prepare.main(sample_path, tmp_path)
    splits = [read_records(tmp_path / f"{name}.spacy") for name in prepare.SPLITS]
    assert [len(split) for split in splits] == [98, 21, 21]
    assert sorted(sum(splits, []), key=lambda record: record.id) == read_records(sample_path)


def test_a_test_file_is_kept_whole(sample_path, save, tmp_path):
    test = save('{"text": "雨だ。", "spans": []}\n', "test.jsonl")
    prepare.main(sample_path, tmp_path / "out", test=test)
    splits = [read_records(tmp_path / "out" / f"{name}.spacy") for name in prepare.SPLITS]
    assert [len(split) for split in splits] == [98, 42, 1]
    assert splits[2][0].text == "雨だ。"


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
        prepare.main(save("<html>Not found</html>", "wac.tar.gz"), tmp_path / "out")
    assert not (tmp_path / "out").exists()
