import os

import pytest

from logic.io.errors import UserError
from logic.io.files import replacing
from logic.io.outputs import check_output_file, check_output_files, check_output_folder, remove_outputs


@pytest.fixture
def kept(tmp_path):
    (path := tmp_path / "kept.txt").write_text("mine")
    return path


def test_a_file_is_replaced_only_when_asked(kept):
    with pytest.raises(UserError, match=r"kept.txt: already exists.*--force"):
        check_output_file(kept)
    assert check_output_file(kept, overwrite=True) == kept
    assert [path.name for path in kept.parent.iterdir()] == ["kept.txt"] and kept.read_text() == "mine"


def test_an_empty_file_holds_nothing_to_lose(kept):
    kept.write_text("")
    assert check_output_file(kept) == kept


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_replaced_under_any_name(kept, link):
    link(kept, other := kept.with_name("other.txt"))
    with pytest.raises(UserError, match="one of this run's inputs"):
        check_output_file(other, True, [None, kept])


def test_a_file_in_an_input_folder_is_never_replaced_but_a_new_one_may_join_it(kept):
    with pytest.raises(UserError, match="one of this run's inputs"):
        check_output_file(kept, True, [kept.parent])
    assert check_output_file(kept.with_name("new.txt"), False, [kept.parent]).name == "new.txt"


def test_a_read_only_file_and_a_pipe_are_never_replaced(kept):
    kept.chmod(0o444)
    with pytest.raises(UserError, match="is read-only"):
        check_output_file(kept, True)
    os.mkfifo(pipe := kept.with_name("pipe"))
    with pytest.raises(UserError, match="is a device or a pipe"):
        check_output_file(pipe, True)


def test_two_outputs_cannot_share_a_name(tmp_path):
    with pytest.raises(UserError, match="is given for two outputs"):
        check_output_files([tmp_path / "a.mp4", None, tmp_path / ".." / tmp_path.name / "a.mp4"])


def test_a_folder_that_holds_something_else_is_refused(kept):
    (kept.parent / ".DS_Store").write_text("hidden")
    with pytest.raises(UserError, match=r"already holds kept.txt.*--force"):
        check_output_folder(kept.parent, replaces=["*.png"])
    assert check_output_folder(kept.parent, keeps=["*.txt"]) == []


def test_forcing_a_folder_removes_only_what_the_run_writes(kept):
    (maps := kept.parent / "maps").mkdir()
    (maps / "0.png").write_text("old")
    with pytest.raises(UserError, match="one of this run's inputs"):
        check_output_folder(kept.parent, True, [maps / "0.png"], ["maps"])
    remove_outputs(check_output_folder(kept.parent, True, [kept], ["maps"]))
    assert list(kept.parent.iterdir()) == [kept]


def test_a_new_version_keeps_the_link_and_the_permissions(kept):
    kept.chmod(0o600)
    (link := kept.with_name("link.txt")).symlink_to(kept)
    with replacing(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink() and kept.read_text() == "new" and kept.stat().st_mode & 0o777 == 0o600
