"""One Ray cluster on loopback, which contacts no other address."""

import importlib.util
import os
import signal
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from spacy_aug.errors import InputError
from spacy_aug.experiment.store import Store
from tests.support import read_rows, run, save_ruler, write_rows

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("ray") or not Path("/proc/self/task").exists(),
    reason="needs the ray extra, and Linux to find the cluster's workers",
)

ENVIRONMENT = {
    # Otherwise Ray finds its address by opening a socket towards a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_USAGE_DISABLED": "1",
}


@pytest.fixture(scope="module")
def cluster():
    # A short path, as it holds Unix sockets.
    with (
        tempfile.TemporaryDirectory(prefix="ray") as folder,
        patch.dict(os.environ, ENVIRONMENT, RAY_TMPDIR=folder),
        # The first variable again, in case this process has imported Ray already.
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        from ray._private.node import Node
        from ray._private.resource_and_label_spec import ResourceAndLabelSpec
        from ray.cluster_utils import Cluster

        # Even with the dashboard and usage reports off, the API server asks the clouds' metadata
        # services where it runs. So does the detection of accelerators, on a TPU machine.
        with (
            patch.object(Node, "start_api_server"),
            patch.object(
                ResourceAndLabelSpec, "_get_current_node_accelerator", return_value=(None, 0)
            ),
        ):
            cluster = Cluster()
            cluster.add_node(
                node_ip_address="127.0.0.1", num_cpus=1, include_dashboard=False, no_monitor=True
            )
        try:
            assert cluster.address.startswith("127.0.0.1:")
            yield cluster
        finally:
            cluster.shutdown()


@contextmanager
def killing_a_worker(cluster, task, ready=lambda: True):
    """Kill the first child of this cluster's raylet that is seen running `task`."""
    raylet = cluster.head_node.all_processes["raylet"][0].process.pid
    killed, over = [], threading.Event()

    def watch():
        while not killed and not over.wait(0.01):
            try:
                listings = Path(f"/proc/{raylet}/task").glob("*/children")
                for pid in [pid for listing in listings for pid in listing.read_text().split()]:
                    if task in Path(f"/proc/{pid}/cmdline").read_text() and ready():
                        os.kill(int(pid), signal.SIGKILL)
                        killed.append(pid)
            except (FileNotFoundError, ProcessLookupError):
                continue

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
    assert killed


def test_predictions_equal_the_local_ones_though_a_worker_is_killed(
    cluster, tmp_path, sample_path, monkeypatch
):
    monkeypatch.setattr("spacy_aug.tagging.cluster.BATCHES_PER_CPU", 2)
    rows = [{"n": n, "text": row["text"]} for n, row in enumerate(read_rows(sample_path) * 8)]
    rows[300], rows[600] = {"no": "text"}, {"text": "a" * 1_000_001}
    command = ["predict", save_ruler(tmp_path / "model"), write_rows(tmp_path / "in.jsonl", rows)]
    assert run(*command, tmp_path / "local.jsonl").exit_code == 1

    def midway():
        return any(draft.stat().st_size for draft in tmp_path.glob(".*/ray.jsonl"))

    with killing_a_worker(cluster, "_tag_job", midway):
        assert run(*command, tmp_path / "ray.jsonl", "--ray", cluster.address).exit_code == 1
    tagged = read_rows(tmp_path / "ray.jsonl")
    assert tagged == read_rows(tmp_path / "local.jsonl")
    assert len(tagged) == len(rows) - 2
    assert any(row["spans"] for row in tagged)


def test_a_model_that_the_workers_lack_is_explained(cluster, tmp_path):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "東京"}])
    with pytest.raises(InputError, match="^On the cluster: absent is no spaCy pipeline"):
        run("predict", "absent", source, tmp_path / "out.jsonl", "--ray", cluster.address)


def test_cells_equal_the_local_ones_though_a_worker_is_killed(
    cluster, tmp_path, sample_path, tiny_encoder
):
    data = write_rows(tmp_path / "data.jsonl", read_rows(sample_path)[:25])
    command = ["compare", data, "--preset", "fast", "--encoder", tiny_encoder, "--steps", 6]
    command += ["--sizes", 10, "--methods", "cutmix", "--seeds", 2]
    command += ["--set", "training.optimizer.learn_rate.initial_rate=0.005"]
    run(*command, "--output", tmp_path / "local")
    with killing_a_worker(cluster, "_call", lambda: any(tmp_path.glob("ray/cells/*.json"))):
        run(*command, "--output", tmp_path / "ray", "--ray", cluster.address)
    keys = [path.stem for path in tmp_path.glob("local/cells/*.json")]
    local, remote = (
        [Store(tmp_path / side).load(key) for key in keys] for side in ("local", "ray")
    )
    assert [(r.scores, r.counts) for r in remote] == [(r.scores, r.counts) for r in local]
    assert local[0].counts != local[1].counts
