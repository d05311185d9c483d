"""The words of standing instructions, in English and French."""

from langgraph_souvenir.core.extraction.rules.grammar import any_of, word_set

# What an assistant can be told to do. "Believe in yourself" and "look on the bright side" are not among it.
_ENGLISH = any_of("""
    answer reply respond write speak talk use include add put show cite ask suggest recommend explain format
    give provide list mention send run commit push merge delete remove call address refer translate
    summari[sz]e start begin end finish sign check confirm verify test keep make avoid prefer assume convert
    wrap indent name output return print generate create edit modify change touch install deploy apologi[sz]e
    warn remind tell quote link log store save share book schedule order spell round sort default stick skip
    omit cc follow treat propose offer correct bring_up greet force-push update document comment import
    hardcode mock lint rebase squash display highlight double-check number prefix repeat guess invent
    abbreviate capitali[sz]e annotate email
    be(?=_(?:more_|very_)?(?:concise|brief|short|direct|formal|informal|polite|blunt|terse|detailed|verbose))
""")
_GERUND = any_of("""
    answer reply respond writ speak us includ add putt show cit ask suggest recommend explain giv list mention
    send call translat summari[sz] apologi[sz] remind tell start end sign committ repeat say
""")
_FRENCH = any_of("""
    repond ecri redig parl utilis inclu ajout met mett montr cit demand sugger propos recommand expliqu format
    donn fourni list mentionn envoi envoy lanc commit pouss supprim appell appel tradui resum commenc termin
    sign verifi confirm test gard evit privilegi converti indent nomm affich gener cre modifi touch install
    deploi excus previen rappell tutoi tutoy vouvoi vouvoy indiqu precis fai employ emploi corrig
""")
VERB = (
    f"{_ENGLISH}|(?P<gerund>{_GERUND}ing)|{_FRENCH}(?:s|e|es|ez|er|re|ir|vez|sez|ssez|tes)"
    "|(?:sois|soyez)(?= (?:toujours |plus )?(?:concis|bref|direct|formel|poli|precis))"
)

STANDING = any_of("""
    from_(?:now|here|today)_on(?:wards?|_out)? (?:going|moving)_forward in_(?:the_)?future henceforth
    by_default at_all_times as_a_rule
    (?:in|for)_(?:all|every)_(?:(?:of_)?your_|future_|our_)*(?:answers?|repl(?:y|ies)|responses?|conversations?)
    desormais dorenavant a_partir_d(?:e_maintenant|'aujourd'hui) a_l'avenir par_defaut systematiquement
""")
_ASKING = "(?:i_(?:ask|say|send|share|paste|give|mention|write|type)|je_(?:te|vous))"
_DOING = (
    r"(?:you_(?!get|are|have|can|feel|finish|see|think|need|want)|tu_(?!as|auras|peux|es)|vous_|\w+ing\b)"
)
WHENEVER = any_of(f"""
    (?:when(?:ever)?|(?:every|each|any)_?time|(?:a_)?chaque_fois_que|quand)(?=_(?:{_ASKING}|{_DOING}))
""")
POLITE = any_of("""
    please pls also and but so ok okay oh btw actually just hey remember(?:_to)?
    make_sure(?:_to|_you|_that_you)? be_sure_to (?:new_)?rule important note (?:can|could|would|will)_you
    i(?:_want|_need|'d_like|_would_like)_you_to i(?:'d|_would)?_prefer_(?:that_|if_)?you
    you_(?:should|must|need_to|have_to|are_to) et mais aussi stp svp s'il_(?:te|vous)_plait merci_de
    (?:peux|pourrais)-tu (?:pouvez|pourriez)-vous tu_dois vous_devez veuillez pense_a
    je_(?:veux|voudrais|prefere)_que_(?:tu|vous) finalement
""")
ALWAYS = any_of("always only toujours")
NEVER = any_of("""
    never(?:_ever)? i_never_want_you_to do(?:n'?t|_not)_ever you_no_longer_(?:need|have)_to ne_jamais ne_plus
    plus_besoin_de
""")
STOP = any_of("(?:you_can_)?(?:stop|quit) no_more arrete[sz]?_de")
DO_NOT = any_of("do(?:n'?t|_not) no_need_to i_don'?t_want_you_to you_don'?t_(?:need|have)_to ne")

# Signs that the words hold for now, cheer someone on, or point at something just said.
ONE_OFF = any_of(r"""
    this_time for_now today right_now just_this cette_fois pour_l'instant aujourd'hui yourself before\W*$
    espoir your_(?!answer|repl|respon|code|source|reason|message|commit|output|work|change|suggest) tes_reves
    ton_(?:coeur|mieux)
    ^_(?:up|in\W*$|going|moving|on\W*$|it|that|this|them|trying|pushing|believing|smiling|in_mind|the_faith|hope|sense)\b
    ^_(?:a_difference|time|never|anyone|people|others|(?:me|us)_(?:smile|happy|laugh|feel|posted|updated|later|back))\b
    ^_(?:jamais_|plus_|toujours_)(?:ca|cela|les_bras)\b
""")
LANGUAGES = {
    name: names.partition("/")[0]
    for names in word_set("""
    english/anglais french/francais spanish/espagnol german/allemand italian/italien portuguese/portugais
    dutch/neerlandais polish/polonais russian/russe arabic/arabe chinese/chinois japanese/japonais
    korean/coreen hindi turkish/turc swedish/suedois
""")
    for name in names.split("/")
}
