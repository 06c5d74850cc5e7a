import shutil

import pytest


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Makes a copy of some frozen folders the working directory, since their paths are relative."""

    def copy(*folders):
        for folder in folders:
            shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
        monkeypatch.chdir(tmp_path)

    return copy
