from lumbung.core import confinement


def test_a_decoder_gets_no_secret_and_ends_at_its_limits(tmp_path, monkeypatch):
    (tmp_path / "decoder.py").write_text("exec(input())")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("LUMBUNG_LOOKUP_KEY", "marker")

    def run(code):
        return confinement.run("decoder", code.encode(), memory_bytes=200_000_000)

    status, environment = run("import os; print(os.environ)")
    assert (status, b"PYTHONPATH" in environment, b"marker" in environment) == (0, True, False)
    assert run("bytearray(300_000_000)")[0] == 1
    monkeypatch.setattr(confinement, "DEADLINE_SECONDS", 1)
    assert run("import time; time.sleep(30)")[0] == confinement.TIMED_OUT
