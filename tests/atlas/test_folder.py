"""An atlas replaces the earlier one in its folder, and nothing else."""

import os

from rfr_sweep.atlas.folder import publish, staging_in

ALWAYS = {"index.html", "atlas.pdf"}


def write(folder, *names):
    with staging_in(folder) as staging:
        for name in (*ALWAYS, *names):
            (staging / name).write_text(f"<title>Atlas of {name}</title>")
        return publish(staging)


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_the_files_of_an_earlier_atlas_go_and_the_users_stay(tmp_path):
    write(tmp_path, "phase.png", "phase-2.png", "objective.svg", "a b=c.csv", "t.png")
    (tmp_path / "t.png").write_text("edited")
    (tmp_path / "mu1.png").write_text("my own figure")
    (tmp_path / "copy.png").write_bytes((tmp_path / "phase.png").read_bytes())
    written = write(tmp_path, "excess.png")
    assert {path.name for path in written} == {*ALWAYS, "excess.png"}
    assert names(tmp_path) == {*ALWAYS, "excess.png", "t.png", "mu1.png", "copy.png"}


def test_what_a_killed_atlas_left_goes(tmp_path):
    for folder, name in {".partial-k3x9": "atlas.pdf", ".partial-draft": "thesis.tex"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text("text")
    write(tmp_path)
    assert names(tmp_path) == {*ALWAYS, ".partial-draft"}


def test_an_atlas_that_lists_nothing_loses_the_figures_from_before_its_page(tmp_path):
    for time, name in enumerate(["phase.png", "t-2.svg", "mine.png", "index.html", "mu1.png"]):
        (tmp_path / name).write_text("<title>Atlas of old</title>")
        os.utime(tmp_path / name, (time, time))
    write(tmp_path)
    assert names(tmp_path) == {*ALWAYS, "mine.png", "mu1.png"}


def test_figures_beside_another_page_are_the_users(tmp_path):
    for name in ("phase.png", "index.html"):
        (tmp_path / name).write_text("mine")
    write(tmp_path)
    assert names(tmp_path) == {*ALWAYS, "phase.png"}
