import re

import pytest

from logic.io.errors import UserError
from logic.rules.loader import RulesFile, load_rules

ALWAYS = '[[triggers]]\nwhen = "true"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[player\nhealth = 5", "is not valid TOML.*line 1"),
        ("[player]\nhelth = 5", "player has no key 'helth'. Did you mean health"),
        ("[actors.zombiman]\nhealth = 5", r"\[actors.zombiman\] is not an actor. Did you mean zombieman"),
        ('[player]\nhealth = "many"', "player.health is 'many', but it should be a valid integer"),
        ("[player]\nhealth = true", "player.health is True"),
        ("[world]\ngravity = nan", "world.gravity is nan"),
        ('[weapons.pistol]\ndamage = "1000000d6"', "weapons.pistol.damage .* at most 100 dice"),
        ('[actors.a]\nlike = "b"\n[actors.b]\nlike = "a"', "actors.a.like goes round in a circle: a -> b -> a"),
        ('[actors.a]\nlike = "doomimp"\ndrops = "medkit"', "actors.a.drops .* Did you mean medikit"),
        ("[player]\nhealth = 5\nHealth = 6", "player.health is given twice"),
        (ALWAYS + 'do = [{ set = "sectors.12.light", to = 9 }]', r"triggers\[1\].do\[1\]: .*has no sector 12"),
        (ALWAYS + 'do = [{ set = "sectors.tag.7.light", to = 9 }]', r"triggers\[1\].do\[1\]: .*no sector with tag 7"),
        (ALWAYS + 'do = [{ spawn = "imp", x = 0, y = 0 }]', "'imp' is not an actor. Did you mean doomimp"),
        ('[[triggers]]\nwhen = "kils > 1"\ndo = [{ end = "win" }]', r"triggers\[1\].when: .*Did you mean kills"),
        ('[[triggers]]\nwhen = "open(1)"\ndo = [{ end = "win" }]', r"triggers\[1\].when: .*is not an expression"),
        ('[encodings.actions.12]\narguments = ["sped"]', "encodings.actions.12.arguments .* Did you mean speed"),
        ("format_version = 2", "has format version 2"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(native, text, cause):
    with pytest.raises(UserError, match=f"^mine.toml: .*{cause}"):
        native(rules=text)


def test_a_file_from_notepad_in_any_letter_case_is_the_same_as_a_clean_one(tmp_path):
    clean = '[actors.brute]\nlike = "doomimp"\nhealth = 70\n\n[weapons.pistol]\ndamage = "5*1d3"\n'
    (tmp_path / "mine.toml").write_bytes(b"\xef\xbb\xbf" + clean.upper().replace("\n", "\r\n").encode())
    typed, wanted = load_rules(RulesFile.read(tmp_path / "mine.toml")), load_rules(RulesFile("clean", clean))
    assert typed.actors["brute"].health == 70
    assert typed.model_dump(warnings=False) == wanted.model_dump(warnings=False)


def test_a_file_changes_only_what_it_names():
    rules = load_rules(RulesFile("mine.toml", "[actors.demon]\nhealth = 1\n[player]\nammo.shells = 3"))
    assert (rules.actors["demon"].health, rules.actors["demon"].speed, rules.actors["spectre"].health) == (1, 10, 150)
    assert rules.player.ammo == {"bullets": 50, "shells": 3}


def test_a_huge_file_is_refused(tmp_path):
    (tmp_path / "mine.toml").write_text("#" * 2_000_000)
    with pytest.raises(UserError, match="larger than the 1 MiB"):
        RulesFile.read(tmp_path / "mine.toml")


def test_the_manual_has_a_word_on_every_key_of_a_kind_and_an_effect(request):
    manual = "".join(path.read_text() for path in (request.config.rootpath / "docs").rglob("*.md"))
    rules = load_rules(RulesFile())
    for record in (rules.actors["demon"], rules.actors["clip"].gives, rules.weapons["fist"], rules.effects["door"]):
        keys = set(type(record).model_fields) - {"name"}
        assert not [key for key in keys if not re.search(f"`[^`\n]*\\b{key}\\b[^`\n]*`", manual)]
