import pytest

from tests.training.tiny import save_tiny, torch


@pytest.fixture(autouse=True)
def one_thread():
    """Threads that wait for each other crawl when test workers share the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("base"))
