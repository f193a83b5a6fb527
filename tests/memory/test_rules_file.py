import pytest

from openinvest.memory.preferences.rules_file import (
    default_rules_text,
    is_blocklisted,
    load_rules,
    save_limits,
)
from openinvest.model.errors import FileError, InvestError
from openinvest.risk.rules import Limit, default_rules


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rules.yaml"


def loaded(path, text):
    path.write_bytes(text.encode())
    return load_rules(path)


@pytest.mark.parametrize("text", [None, "", default_rules_text()])
def test_no_file_an_empty_one_and_a_new_one_agree(path, text):
    if text is not None:
        path.write_text(text)
    for profile in ("default", "conservative"):
        assert load_rules(path, profile) == default_rules(profile)


def test_the_examples_in_a_new_file_work_when_uncommented(path):
    text = default_rules_text()
    for example in ("NVDA:", "crypto:", "  max_", "max_holdings"):
        text = text.replace(f"# {example}", example)
    rules = loaded(path, text)
    assert rules.limit("max_single_weight", "NVDA") == Limit(0.1, 0.15)
    assert rules.limit("max_kind_weight", kind="crypto") == Limit(None, 0.1)
    assert rules.limit("max_holdings") == Limit(None, 20)


def test_levels_as_people_write_them(path):
    rules = loaded(
        path,
        "\ufeffprofile: Mine\r\nprofiles:\r\n"
        "  mine:\r\n    max_single_weight: 50%\r\n    max_hhi: off\r\n"
        "  default:\r\n    min_weighted_adv: 70,000\r\n    max_adv_ratio: {restrict: none}\r\n",
    )
    assert rules.limit("max_single_weight") == Limit(0.3, 0.5)
    assert rules.limit("max_hhi") == Limit()
    assert rules.limit("min_weighted_adv") == Limit(70_000)
    assert rules.limit("max_adv_ratio") == Limit(0.01)


@pytest.mark.parametrize("listed", ["[on, 000001]", "on, 000001", "\n- ON\n- 000001.sz"])
def test_symbols_stay_text(path, listed):
    path.write_text(f"blocklist: {listed}\n")
    assert is_blocklisted(path, "ON")
    assert is_blocklisted(path, "MINE", "000001.SZ")
    assert not is_blocklisted(path, "000001.SS")


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("blocklist: []\nprofile: conservativ", 2, "Did you mean conservative?"),
        ("watchlist: []\nblocklst: [TSLA]", 2, "Did you mean blocklist?"),
        ("profiles:\n  other:\n    max_single_wieght: 0.3", 3, "Did you mean max_single_weight?"),
        ("profiles:\n  default:\n    max_hhi: {block: 0.3}", 3, "warn, restrict"),
        ("profiles:\n  default:\n    max_single_weight: 40", 3, "Write 40% as 0.4."),
        ("profiles:\n  default:\n    max_portfolio_volatility: 24", 3, "Write 24% as 0.24."),
        ("profiles:\n  default:\n    max_hhi: .nan", 3, "not a number"),
        ("profiles:\n  default:\n    max_hhi: -1", 3, "negative"),
        ("profiles:\n  default:\n    max_hhi: {warn: 0.5, restrict: 0.3}", 3, "Put warn below"),
        ("symbols:\n  AAPL:\n    max_hhi: 0.3", 3, "not a known key"),
        ("symbols:\n  AAPL: 0.3", 2, "not a set of keys"),
        ("kinds:\n  cryto: {}", 2, "Did you mean crypto?"),
        ("blocklist:\n  - TSLA\n  - Tesla Inc", 3, "not a symbol"),
    ],
)
def test_a_fault_is_reported_by_line(path, text, line, said):
    with pytest.raises(FileError) as caught:
        loaded(path, text)
    assert caught.value.line == line
    assert said in f"{caught.value.message} {caught.value.hint}"


def test_asking_for_an_unknown_profile_is_an_error(path):
    with pytest.raises(InvestError, match="'bold' is not in"):
        load_rules(path, "bold")


def test_saving_limits_changes_only_their_lines(path):
    before = default_rules_text().replace("blocklist: []", "blocklist: [tsla]  # my employer")
    path.write_text(before)
    save_limits(path, {"default": {"max_hhi": Limit(0.25, 0.333)}})
    after = "max_hhi: {warn: 0.25, restrict: 0.333}  #"
    assert path.read_text() == before.replace("max_hhi: {warn: 0.30}  #", after)


def test_saving_into_a_sparse_file(path):
    path.write_text("profiles:\n  default:\n    max_hhi: 0.5  # mine\n")
    new = {"max_hhi": Limit(0.2, 0.3), "min_weighted_adv": Limit(3.75e6, 3e6)}
    save_limits(path, {"default": new, "conservative": new})
    for profile in ("default", "conservative"):
        assert new.items() <= load_rules(path, profile).limits.items()
    assert "# mine" in path.read_text()


def test_a_level_of_null_is_off_and_one_left_out_keeps_its_default(path):
    text = "profiles: {default: {max_single_weight: {restrict: null}}}"
    assert loaded(path, text).limit("max_single_weight") == Limit(0.30, None)


@pytest.mark.parametrize(
    ("entry", "blocked", "spared"),
    [
        ("0700", "0700.HK", "0070.HK"),
        ("7203", "7203.T", "007203.SZ"),
        ("nasdaq:aapl", "AAPL", "AAP"),
        ("BRK.B.US", "BRK-B", "BRK-A"),
        ("000001", "FUND:000001", "0001.HK"),
    ],
)
def test_a_list_takes_a_symbol_as_brokers_spell_it(path, entry, blocked, spared):
    rules = loaded(path, f"blocklist: [{entry}]")
    assert (rules.is_blocked(blocked), rules.is_blocked(spared)) == (True, False)


def test_a_remark_on_a_list_entry_is_named_by_line(path):
    with pytest.raises(FileError, match="line 3: an entry of blocklist is not just a symbol"):
        loaded(path, "blocklist:\n  - TSLA\n  - AAPL: too dear\n")
