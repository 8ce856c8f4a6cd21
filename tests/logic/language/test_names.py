from logic.language.names import find_kinds, spoken, tidy
from logic.rules.loader import RulesFile, load_rules


def test_whatever_a_message_calls_a_thing_can_be_typed_back():
    kinds = load_rules(RulesFile()).actors
    for name in (name for name, kind in kinds.items() if kind.gives or kind.monster):
        assert [found for found, _ in find_kinds(tidy(spoken(name), "A name"), kinds)] == [name]


def test_numbers_are_read_as_people_say_them():
    assert tidy("Twenty-one imps & half a dozen demons, 1,000 HP!", "A text") == "21 imps and 6 demons , 1000 health"
