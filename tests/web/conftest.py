import pytest

from tests.web.serving import serving


@pytest.fixture(scope="session")
def server():
    with serving() as running:
        yield running
