"""Finding where a program's options end."""

from handrail_client.command.shell.words import ASSIGNMENT, Words, is_known, listed, program_name

# Programs that never run their arguments, whatever those look like.
PLAIN = listed(
    "[ basename cat cd chmod cp cut date diff dirname du echo egrep export file grep head jq ls mkdir mv "
    "printf pwd realpath rg rm sleep sort stat tail tee test touch tr uniq wc which"
)


def operands_of(arguments: Words, valued: str | None) -> list[Words]:
    """What follows the leading options. `valued` lists the options that take a value.

    If it is None, each option may or may not take one, and every reading is returned.
    """
    readings, index = [], 0
    while index < len(arguments) and arguments[index].startswith("-"):
        option, index = arguments[index], index + 1
        if option == "--":
            break
        if valued is not None:
            index += _takes_next_word(option, valued.split())
        elif "=" not in option and index < len(arguments) and not arguments[index].startswith("-"):
            if program_name(arguments[index]) in PLAIN:
                break
            if is_known(arguments[index]):
                readings.append(arguments[index:])
            index += 1
    return [*readings, arguments[index:]]


def without_assignments(words: Words) -> Words:
    while words and ASSIGNMENT.match(words[0]):
        words = words[1:]
    return words


def values_of(arguments: Words, options: str) -> list[str]:
    """The values given to any of these options, as in `-c x`, `-lc x`, `-cx` or `--command=x`."""
    values, names = [], options.split()
    for word, following in zip(arguments, (*arguments[1:], ""), strict=False):
        if _takes_next_word(word, names):
            values.append(following)
        for name in names:
            prefix = f"{name}=" if name.startswith("--") else name
            if word.startswith(prefix) and word != name:
                values.append(word.removeprefix(prefix))
    return values


def _takes_next_word(option: str, valued: list[str]) -> bool:
    if option.startswith("--") or not option.startswith("-"):
        return option in valued
    # In a group such as `-Eu`, the first letter that takes a value takes the rest of the group, if there is any.
    takers = [index for index, letter in enumerate(option) if index and f"-{letter}" in valued]
    return bool(takers) and takers[0] == len(option) - 1
