"""What English says of a thing of the speaker's. The predicate starts with its noun: "editor: be Vim"."""

from langgraph_souvenir.core.extraction.rules.english.words import (
    CONDITION,
    DIED,
    MODIFIERS,
    OCCUPATION,
    PET,
    PROJECT,
)
from langgraph_souvenir.core.extraction.rules.grammar import Frame, any_of, chatter

_PASSING = any_of("""
    question problem issue error bug guess point answer concern code output input result score bad pleasure
    advice thought idea feeling heart mind day week weekend life understanding attempt request message
    apologies tests?
""")
# Their values need no capital to be names, unlike in "my car is red".
_SETTING = any_of("""
    last_name surname nickname birthday age address time_?zone employer major hometown budget salary
    blood_type (?:shoe_|dress_)?size editor ide os shell browser native_language mother_tongue stack username
    handle
""")
_CURRENT = "(?:current |new |main )?"
_STATE = (
    any_of(r"""
    not so too very like down broken dead slow fast old great fine good bad weird tight low high wrong full
    out off an?_mess \w+(?:ing|ful|ous|ble|ggy|shy) \w{3,}ed in at on(?!_\w*_?\d) today tomorrow next soon
""")
    + r"\b"
)
_BUILT_ON = (
    "use|own|run (?:on|in)|(?:rely|depend) on|target|support|require|deploy (?:to|on)|follow"
    "|be (?=an? )\\w+|be (?:written|built|hosted|deployed|based|running) (?:in|on|with|to|at)"
)
_FAVOURITE = "(?:all-time |absolute )?(?:favou?rite|fave?|preferred|go-to)"

_LASTING = [
    chatter(rf"(?:[\w-]+ )*{_PASSING}:|{_FAVOURITE}(?: ones?\b[^:]*)?:"),
    Frame("preference", "favourite", rf"{_FAVOURITE} (?P<a>[\w -]*[^s]): be", single=True),
    Frame("preference", "likes", rf"(?:{_FAVOURITE} [\w -]*|preference|passion|hobby|hobbies): be"),
    Frame(
        "goal",
        "pursues",
        r"(?:\w+ )?(?:goal|dream|aim|ambition|objective)(?: [\w ]+)?: be(?: to)?",
        proof="words",
    ),
    Frame("identity", "name", "(?:first |full )?name: be", proof="none", single=True),
    Frame("identity", "=", "(?P<a>pronouns): be", proof="none", single=True),
    Frame("fact", "=", f"{_CURRENT}(?P<a>{_SETTING}): be", f"(?!{_STATE}).+", single=True),
    Frame(
        "identity",
        "=",
        rf"{_CURRENT}(?P<a>(?:work |personal )?e-?mail)(?: address)?: be",
        r"\S+@\S*\w",
        single=True,
    ),
    Frame(
        "health", "condition", "", f"(?P<v>{MODIFIERS}{CONDITION}): be (?:gone|cured)", "none", negates=True
    ),
    Frame("event", "died", "", f"(?P<v>{PET}): {DIED}", "none", negates=True),
    Frame("fact", "=", f"{_CURRENT}(?P<a>job|occupation): be", f"{MODIFIERS}{OCCUPATION}", single=True),
    Frame(
        "project",
        "uses for",
        rf"(?P<a>(?:[\w-]+ )?{PROJECT}s?|project [\w-]+): (?:{_BUILT_ON})",
        "(?!too |so ).+",
    ),
    Frame("work", "", "(?:company|team|startup): have", r"\d+ (?:employees|people|engineers|developers).*"),
    Frame("home", "", "(?:house|home|flat|apartment): have", "(?!been|to).+", "words"),
    Frame("fact", "name of", r"(?P<a>[\w -]+): be (?:called|named)"),
]
_SCHEDULED = Frame("plan", "", r"[\w -]+: (?:be|start|end|expire|leave|begin)", proof="date")

THINGS = [*_LASTING, _SCHEDULED]
# Any noun can be an attribute if its value is a name or a number: "My order number is 88213".
NAMED_THINGS = [*_LASTING, Frame("fact", "=", rf"{_CURRENT}(?P<a>[\w -]+): be", single=True), _SCHEDULED]
