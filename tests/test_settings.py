import pytest

from tastedrift import Settings, TastedriftError


def test_an_option_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    config = tmp_path / "settings.toml"
    config.write_text('\ufeffperiod = "week"\r\napp = "file"\r\nrating_max = 7\r\n', "utf-8")
    variables = {
        "APP": "variable",
        "RATING_MAX": "8",
        "HORIZONS": "1, 12",
        "TYPE_WEIGHTS": '{"buy": 2}',
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"TASTEDRIFT_{name}", value)
    settings = Settings.load(config, rating_max=9, brokers=None)
    assert (settings.period, settings.app, settings.rating_max) == ("week", "variable", 9)
    assert (settings.horizons, settings.type_weights) == ((1, 12), {"buy": 2})


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('peroid = "week"', "did you mean period"),
        ('period = "year"', "setting period"),
        ('timezone = "Mars/Olympus"', "setting timezone"),
        ('grace = "soon"', "setting grace"),
        ("horizons = [2]", "setting horizons"),
        ("rating_max = nan", "setting rating_max"),
        ("patience = { usual = 3 }", "setting patience"),
        ("period =", "not TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, named):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(TastedriftError, match=named):
        Settings.load(tmp_path / "settings.toml")


def test_secrets_stay_out_of_the_repr():
    assert "hunter2" not in repr(Settings(sasl_password="hunter2", ssl_key_password="hunter2"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TastedriftError, match="nowhere: No such file"):
        Settings.load(tmp_path / "nowhere")
