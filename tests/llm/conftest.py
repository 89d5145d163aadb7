import pytest
import tenacity

from benchmarks.llm_service import Service
from spacy_aug.llm import client
from spacy_aug.llm.settings import GEMINI_KEYS, SERVER_KEY


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path):
    """A loopback service that even default settings reach, with no real key, cache or long wait."""
    with Service() as service:
        for name in (*GEMINI_KEYS, SERVER_KEY, "OPENAI_API_KEY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", service.url)
        monkeypatch.setenv("OPENAI_BASE_URL", service.base_url("openai"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setattr(client, "BACKOFF", tenacity.wait_fixed(0.001))
        yield service


@pytest.fixture(params=["gemini", "openai"])
def llm(request, service):
    """Settings for each real SDK."""
    provider = request.param
    return {"provider": provider, "model": "local", "base_url": service.base_url(provider)}
