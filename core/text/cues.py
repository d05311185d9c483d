"""Words that hint at what a text does, in English and French, folded as `terms.words` leaves them.

Recall weighs them beside other signals, so that a missing word costs little.
"""


def _set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


SELF = _set("i im ive me my mine we our us je j m moi mon ma mes nous notre nos")
# "I", "my" and the question words of the commonest other languages in Latin script
FOREIGN = _set("""
ich mein meine meinen meinem meiner mir mich wir unser unsere welche welcher welches welchen wie wo wann
wer mi mis nuestro nuestra tengo cual cuando donde cuanto cuantos quien como io mio mia miei quale dove
quando meu minha qual onde ik mijn welke waar""")
LISTENER = _set("you u ur your tu t te toi ta ton tes vous votre vos")
INTERROGATIVE = _set("""
what whats wat when where wheres who whos which why how hows quel quelle quels quelles quand ou qui quoi
comment combien pourquoi qu""")
TIME = _set("""
yesterday today tonight tomorrow ago last next recently since weekend week weeks month months year years
monday tuesday wednesday thursday friday saturday sunday hier aujourd demain derniere dernier prochain
prochaine depuis recemment semaine semaines mois ans annee lundi mardi mercredi jeudi vendredi samedi
dimanche""")
NUMBER = _set("""
two three four five six seven eight nine ten twelve twice hundred thousand deux trois quatre cinq sept
huit dix""")
CHANGE = _set("""
now new moved moving switched switching changed change instead anymore longer actually finally swapped
upped extended shifted retired corrected became update updated upgraded downgraded migrated replaced
renamed rescheduled postponed pushed bumped raised dropped lowered cut sold quit left stopped cancelled
canceled died passed gone ended correction typo oops meant wrong sorry starting turns scrap forget
maintenant desormais nouveau nouvelle nouvel change demenage finalement enfin plus passe passee passons
remplace reporte reportee decale decalee avance avancee augmente baisse monte vendu revendu quitte
arrete annule annulee fini finie mort morte decede plutot erreur trompe oublie partir""")
NEGATION = _set("no not t dont cant cannot never nothing ne n pas aucun aucune rien ignore unable")
KNOWING = _set("""
know idea remember recall record records information info mentioned told shared saved stored memory
access sure sais saurais savoir connais souviens souvenir trace informations parle indique indiquee dit
memoire ignore idee""")
# Where a question may not use the words of the statement that answers it.
ATTRIBUTES = {
    "home": _set("live lived living address city town home habite habitais vis vivais adresse ville"),
    "employer": _set(
        "work worked job employer company travaille travaillais bossais employeur boite taf boulot"
    ),
    "job": _set("work job profession occupation career travail metier bossais taf boulot"),
    "car": _set("car drive drove vehicle voiture roulais conduisais bagnole vehicule"),
}
