"""The English and French phrasing around a password or a PIN. All of it is matched in lower case."""

import re


def _any_of(*phrases: str) -> str:
    return f"(?:{'|'.join(phrases)})"


_LOCK = _any_of(
    "door|gate|alarm|safe|(?:pad)?lock(?:box|er)?|keypad|garage|entry|entrance|building|key ?box"
    "|voicemail|sim",
    "card|i?phone|ipad|tablet|atm|screen|vault|house|apartment|flat|office|intercom|suitcase|buzzer"
    "|shed|laptop",
)
_PURPOSE = "(?:unlock|access|security|secret|verification|recovery|backup|2fa|mfa|one-time|disarm|login)"
_SERRURE = _any_of(
    "porte|portail|portillon|alarme|coffre(?:-fort)?|cadenas|immeuble|entr[eé]e|garage|carte|cb"
    "|t[eé]l(?:[eé]phone)?",
    "portable|iphone|sim|acc[eè]s|d[eé]verrouillage|s[eé]curit[eé]|v[eé]rification|secours"
    "|r[eé]cup[eé]ration",
    "bo[iî]te|casier|interphone|messagerie|antivol|hall|r[eé]sidence|tablette|parking|valise|grille"
    "|cave|visa",
)
_KINDS = {
    "phrase": _any_of(
        "pass[ -]?phrases?|(?:seed|recovery|secret) (?:phrase|words)|mnemonic(?= is|:)",
        "(?:12|24) (?:words|mots)(?= are| sont| ?:)|phrase(?<=with the phrase)",
        "phrase (?:de passe|secr[eè]te|de r[eé]cup[eé]ration|mn[eé]monique)",
    ),
    "password": _any_of(
        "pass[ -]?(?:word|code)s?|passw(?:or|r)?d|pasword|p-?word|pswd|pwd?|p/w|mdp|mots?[ -]de[ -]passe?",
        "security (?:answer|question(?=,? is))|maiden name(?= is)|shared secret",
        "r[eé]ponse secr[eè]te|sésame(?= pour| est| ?:)",
        "(?:secret|code) word|mot secret|(?:wi-?fi|wpa[23]?|network|wireless) (?:key|code|pass)",
        "(?:key|code) (?:to|for) the wi-?fi",
        "(?:cl[eé]|code) (?:d[ue] (?:la )?)?(?:wi-?fi|wpa[23]?|box)",
        "pass(?<=root pass|sudo pass|temp pass|dmin pass)(?= is)",
    ),
    "cvv": "(?:cv[vc]2?|cryptogramme|security code)",
    "pin": _any_of(
        "(?:code )?(?:pin(?<!ing pin)(?<!gpio pin)(?<!safety pin)|nip|puk)(?:[ -]?(?:code|number))?"
        "|digicode|otp|code (?:secret|confidentiel|bancaire)",
        f"(?:{_LOCK}(?:'s)?|{_PURPOSE}) (?:codes?|combination|combo)",
        rf"(?:code|combination|combo) (?:to|for|on|of|at) (?:[\w']{{1,12}} ){{0,5}}?{_LOCK}",
        rf"(?:codes?|combinaison) (?:(?:d[eu]|pour) )?(?:\w{{1,13}} ){{0,2}}?(?:[ld]')?{_SERRURE}",
        "(?:combination|combo|combinaison)(?=:? \\d\\d|: | is|,? c'est| est)",
        r"code(?:(?<=the code)|(?<=new code)|(?<=\bmy code)|(?<=\ble code)|(?<=mon code)|(?<=eau code))"
        r"(?=(?:'s| is(?: now)?| est(?: le)?|,? c'est(?: le)?| ?:) [#*a-d]?\d[\da-d -]{3})",
    ),
    "informal": r"(?:passe?(?<!first pass)(?<!cond pass)(?<!son pass)(?<!ing pass)(?<!to pass)(?<!we pass)"
    r"(?= ?:| is| est| c'est| \S{0,30}\d| for| du)|wi-?fi(?= ?:| is| c'est))",
    "key": _any_of(
        "(?:api|access|secret|licen[cs]e|encryption|signing|product|master|recovery)[ -]key",
        "(?:api|access|auth|bot)[ -]token|secret(?= is| est)|cl[eé] (?:d')?(?:api|secr[eè]te|de licence)",
    ),
    "login": _any_of(
        "log(?:ged|s)?[ -]?(?:in|on|into)|sign(?:ed)?[ -]in|creds|credentials|identifiants?|connexion"
        "|acc[eè]s",
        r"connect(?:e|ez|er)?(?:-[tv]o\w{1,2})?|authenticate",
    ),
}
CUE = re.compile(
    r"\b(?<![/$.,-])(?=[a-z12][\w/-])"
    + _any_of(*(f"(?P<{kind}>{phrases})" for kind, phrases in _KINDS.items()))
    + r"(?![\w/@&>(\[]|[.-]\w|=\S)"
)

AFTER_A_USER = re.compile(
    r"\b(?:user(?:name)?|login|log(?:ged|ging)? in|sign(?:ed|ing)? in|utilisateur"
    r"|identifiant|connecte\S*|ssid|network"
    r"|r[eé]seau)"
    r"\b[^.\n]*(?:,|with|and|avec|et|/) (?:the |le )?$|\b(?:use|try|using|utilise[sz]?|essaie) (?:the |le )?$"
    r"|\b(?:(?:open|unlock|ouvr|join|connect|protect|prot[eé]g|crypt)[^.\n]* (?:with|avec|par) (?:the "
    r"|le |la )?)$"
    r"|\b(?:shares?|given|gave \w+|has|have|enter|type|entre[sz]?|saisi\w{1,4}|tape[sz]?|donn[eé])"
    r" (?:the |le )?$"
    r"|\b(?:made|here is|here's|voici|voil[aà]|make) (?:my|the|our|your|mon|le|ton) (?:[\w-]+ )?$"
)
# "A good password is ...", "the trouble with the password is ...": what follows is not the password.
IN_GENERAL = re.compile(
    r"\b(?:(?:an?|any|every|no|un|une|chaque|tout|best|worst) (?:\w+ )?"
    r"|(?:of|about|behind|without|than|du|chang\w+ de|sans|(?:problem|trouble|issue|thing) with"
    r"|(?:souci|probl[eè]me) avec)"
    r" (?:\w+ )?|(?:\w{3,}ing|changer|modifier|retenir|partager|choisir) (?:the|my|your|le|son|mon"
    r"|votre) (?:\w+ )?)$"
)
CHANGE = re.compile(
    r"\b(?:(?:re)?set(?:ting)?|chang\w{1,3}|updat\w{1,3}|switch\w{0,3}|rotated|made|make|defaults?"
    r"|remplac\w{1,3}"
    r"|modifi\w{1,3}|r[eé]initialis\w{1,3}|d[eé]fini\w?|mis|mets|(?<!de )pass[eé]e?(?! ?$))\b"
)
ANOTHER = re.compile(
    r"^(?:to|or|ou|and|et|en|par|a|not|pas|puis|then|->)(?: maybe| perhaps| else| alors| peut-etre"
    r"| bien)?$|\b(?:one|new|now|old|it|it's|nouveau|ancien|maintenant|try)"
    r"(?: (?:is|was|to|est|c'est|c'etait|it's))?$"
)
POINTS_BACK = re.compile(
    r"\W{0,4}(?:(?:ok|yes|sure|oui|so|well|anyway|bon|but|mais|just|now|i think|je crois que)\W{1,2}){0,2}"
    r"(?:it's|its|it is|it was|it should|that's|(?:the|my) (?:new|old|current) one|new one|try|use|here|mine"
    r"|i(?:'ve)? (?:set|changed|made|went|use|chose|picked)|c'est|c'[eé]tait|le nouveau|voici|le voici"
    r"|essa[iy]e"
    r"|utilise|tape|j'ai (?:mis|choisi)|je l'ai)"
)
BEFORE_CUE = re.compile(
    r"[ ,]{1,2}(?:[(—–-] ?)?(?:is|was|as|for|that's|that is|will be|est|c'est|sera|comme|en|pour|en guise de"
    r"|an?(?= (?:good|strong|safe|secure|bad|weak|decent|ok))|(?:est-il |est-ce )?un(?= bon))"
    r"(?: (?:now|still|toujours))? "
    r"(?:(?P<mine>my|our|mon|notre) |(?:the|your|his|her|their|a|le|la|ton|votre|son) )?"
    r"(?:(?!(?:not|of|in|for|to|a) )[\w'-]{1,14} ){0,2}$"
)
LOGIN_PAIR = re.compile(
    r"""(?=(?:\b(?:with|as|are|is|using|use|try|avec|sont|est|utilise[sz]?)\b|:"""
    r"""|^)[ :]{1,3}["'`(]?(?P<user>[\w.@+\\-]{2,60})["'`]?"""
    r"""(?:(?P<slash> ?/ ?|:)| and | et | with | avec | using |, )["'`]?(?P<s>[^\s"'`]{4,128}))"""
)
