"""The English and French phrasing around a password or a PIN. All of it is matched in lower case."""

import re

GATE = re.compile(r"pass|pw|p/w|mdp|pin|nip|puk|code|combi|combo|log|sign|cred|cv[vc]|crypto|phrase|cl[eé]|key|ident|conne|secret|otp|ssh")

_LOCKS = (
    r"door|gate|alarm|safe|lock|padlock|keypad|garage|entry|entrance|building|lockbox|locker|key ?box|unlock|access"
    r"|security|secret|verification|recovery|backup|2fa|mfa|one-time|voicemail|sim|card|phone|iphone|ipad|atm|bank"
    r"|screen|disarm|vault|house|apartment|office|debit card|credit card|bike lock"
)
_SERRURES = (
    r"porte|portail|alarme|coffre(?:-fort)?|cadenas|immeuble|entr[eé]e|garage|carte(?: bleue| bancaire)?|cb"
    r"|t[eé]l[eé]phone|tel|portable|iphone|sim|acc[eè]s|d[eé]verrouillage|s[eé]curit[eé]|v[eé]rification|secours"
    r"|r[eé]cup[eé]ration|bo[iî]te [aà] cl[eé]s?|casier|interphone|messagerie|antivol|hall|r[eé]sidence|tablette"
)
CUE = re.compile(
    rf"""(?<![^\W_])(?<![_/$.-])(?=[a-z2])(?:
      (?P<password>pass[ -]?(?:word|phrase|code)s?|passw(?:or|r)?d|pasword|pword|pwd?|p/w|mdp|mots?[ -]de[ -]passe?
        |phrase\ (?:de\ passe|secr[eè]te|de\ r[eé]cup[eé]ration)|(?:seed|recovery|secret)\ (?:phrase|word)
        |(?:wi-?fi|wpa2?|network|wireless)\ (?:key|code|pass)|(?:cl[eé]|code)\ (?:d[ue]\ (?:la\ )?)?(?:wi-?fi|wpa2?|box)
        |(?:my|the|root|admin|db|new|temp|and|sudo|mon|le)\ passe?(?=\ ?[:=]|\ (?:is|est|c'est|for|du)\b))
      |(?P<pin>(?:code\ )?(?:pin|nip|puk)(?:[ -]?(?:code|number))?|digicode|cv[vc]2?|cryptogramme|otp
        |(?:{_LOCKS.replace(" ", "[ ]")})(?:'s)?\ (?:code|combination|combo)|code\ (?:secret|confidentiel)
        |(?:code|combination|combo)\ (?:to|for|on|of)\ (?:\w{{1,12}}\ ){{0,3}}?(?:{_LOCKS.replace(" ", "[ ]")})
        |(?:code|combinaison)\ (?:(?:d[eu]|pour)\ )?(?:l[ae]\ |m(?:a|on)\ |[st](?:a|on)\ |notre\ |[ld]')?
          (?:{_SERRURES.replace(" ", "[ ]")})|combination(?=\ is)|combinaison(?=\ est))
      |(?P<informal>pass(?=\ \S{{0,30}}\d)|wi-?fi(?=\ ?:|\ is))
      |(?P<login>log(?:ged|s)?[ -]?(?:in|on|into)|sign(?:ed)?[ -]in|creds|credentials|identifiants?|connect(?:e|ez|er)
        (?:-[tv]o\w{{1,2}})?|connexion|unlocks?(?=\ (?:it\ )?with)|authenticate)
    )(?![\w/]|[.-]\w|[(\[])""",
    re.VERBOSE,
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COPULAS = _words(
    "is was 's it's its that's be being are were remains stays becomes became : = -> => → — – - "
    "est c'est c'etait etait sera serait reste devient etant soit devenu"
)
TARGETS = _words("to as en par a sur pour")  # After a verb of change: "set it to", "remplacé par".
HANDS_OVER = _words(
    "to , ( with use using used try tried type typed enter entered put input it then or and namely chose picked "
    "avec utilise utilisez utiliser essaie essaye essayez tape tapez taper entre entrez saisis saisissez mets mis "
    "mettre mettez voici voila par puis ou choisi compose composez fais faites"
)
NAMES_SOMETHING_ELSE = _words(
    "for on in of at from since until by user username login account host server ticket issue error version "
    "port room id named called network ssid de du des pour sur dans depuis utilisateur compte identifiant "
    "serveur erreur reseau salle"
)
OPENS_COMPLEMENT = _words("for of to on at in i we you du de des pour sur au que qu'on ( wifi wi-fi admin root actuel temporaire provisoire maitre")
ENDS_A_VALUE = _words(
    "and but if so all no with without btw lol please pls now for thanks thx ok okay which i though by in "
    "et mais si donc tout sans avec merci stp svp pour en je"
)
CHANGE_VERB = re.compile(
    r"\b(?:(?:re)?set(?:ting)?|chang\w{1,3}|updat\w{1,3}|switch\w{0,3}|rotated|made|defaults?|remplac\w{1,3}"
    r"|modifi\w{1,3}|r[eé]initialis\w{1,3}|d[eé]fini\w?|mis|passe)\b"
)
POINTS_BACK = re.compile(
    r"\W{0,4}(?:(?:ok|yes|sure|oui|so|well|anyway|bon)\W{1,2})?(?:it's|its|it is|it was|that's|the new one|new one|try|use|here"
    r"|i set|i changed|c'est|c'[eé]tait|le nouveau|voici|le voici|essa[iy]e|utilise|tape)"
)
BEFORE_CUE = re.compile(
    r"[ ,]{1,2}[(—–-]? ?(?:is|was|as|for|that's|will be|est|c'est|sera|comme|en|pour|en guise de)"
    r"(?: (?:now|still|toujours))? (?:(?P<mine>my|our|mon|notre) |(?:the|your|his|her|their|a|le|la|ton|votre|son) )?"
    r"(?:(?!not|of|in|for|to|a )[\w'-]{1,14} ){0,2}$"
)
LOGIN_PAIR = re.compile(
    r"""(?:\b(?:with|as|are|is|using|avec|sont|est)\b|:|^)[ :]{1,3}["'`]?(?P<user>[\w.@+\\-]{2,60})["'`]?"""
    r"""(?:(?P<slash> ?/ ?|:)| and | et | with | avec |, )["'`]?(?P<s>[^\s"'`]{4,128})"""
)
