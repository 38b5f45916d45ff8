import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest

from iron_py import datasets

FILE = b"y,kind,x\n0.30000000000000004,1,5\n2,2,6\n"


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server with a set called "toy", and an empty cache."""
    state = SimpleNamespace(body=FILE, hits=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.hits += 1
            self.send_response(200 if self.path == "/toy.csv" else 404)
            self.send_header("Content-Length", str(len(FILE)))
            self.end_headers()
            self.wfile.write(state.body)

    entry = {"target": "y", "nominal": ["kind"], "sha256": hashlib.sha256(FILE).hexdigest()}
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        monkeypatch.setitem(datasets._SETS, "toy", entry)
        monkeypatch.setitem(datasets._ADDRESSES, ".csv", f"http://127.0.0.1:{http.server_port}/")
        monkeypatch.setenv("IRON_PY_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield state
        http.shutdown()


def test_download_is_cached_and_a_damaged_cache_is_replaced(server, tmp_path):
    data = datasets.load_dataset("toy")
    assert data.y.tolist() == [0.1 + 0.2, 2]
    assert data.X.dtypes.astype(str).to_dict() == {"kind": "category", "x": "int64"}
    datasets.load_dataset("toy")
    assert server.hits == 1
    (tmp_path / "toy.csv").write_bytes(FILE[:-4])
    assert datasets.load_dataset("toy").frame.equals(data.frame)


@pytest.mark.parametrize("body", [FILE[:20], FILE.replace(b"5", b"7")], ids=["cut off", "corrupt"])
def test_a_bad_download_leaves_nothing_behind(body, server, tmp_path):
    server.body = body
    with pytest.raises(OSError, match=r"intact toy\.csv.*folder="):
        datasets.load_dataset("toy")
    assert list(tmp_path.iterdir()) == []
    server.body = FILE
    assert len(datasets.load_dataset("toy").frame) == 2


def test_a_named_folder_is_only_read(server, tmp_path):
    with pytest.raises(FileNotFoundError, match="Save http"):
        datasets.load_dataset("toy", tmp_path)
    (tmp_path / "toy.csv").write_bytes(b"mine")
    with pytest.raises(ValueError, match="checksum"):
        datasets.load_dataset("toy", tmp_path)
    assert ((tmp_path / "toy.csv").read_bytes(), server.hits) == (b"mine", 0)
    with pytest.raises(ValueError, match="name must be one of 'a7'"):
        datasets.load_dataset("unknown")


def test_every_real_set_matches_its_index(real_folder):
    index = pd.read_csv(real_folder / "index.csv", keep_default_na=False)
    assert datasets.dataset_names() == index["name"].tolist()
    for row in index.itertuples():
        data = datasets.load_dataset(row.name, real_folder / "sets")
        assert (len(data.y), data.target) == (row.rows, row.target)
        assert ";".join(data.X.select_dtypes(exclude="number")) == row.nominal_columns
        assert ";".join(data.X.select_dtypes("category")) == row.nominal_columns
        assert datasets._ADDRESSES["." + row.file.split(".")[1]] + row.file == row.url
    assert datasets.load_dataset("accel", real_folder / "sets").target == "acceleration"
