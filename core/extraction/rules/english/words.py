"""The classes of English words that its patterns share."""

from langgraph_souvenir.core.extraction.rules.grammar import any_of, word_set
from langgraph_souvenir.core.text import stopwords

ADVERB = any_of(r"""
    (?!(?:ap|re|sup|com|multi|im)ply\b|rely\b|rally\b|family\b|italy\b|rarely\b|hardly\b)[a-z]{2,}ly also just
    still now always often much even already kinda both all ever very quite super so too sometimes
""")
HABITUAL = any_of("""
    always usually often only exclusively strictly typically generally normally mostly mainly regularly solely
    primarily
""")
PAST = any_of(r"""
    (?!(?:need|feed|breed|speed|proceed|succeed|exceed|shed|embed)\b)[a-z]{2,}ed was were had did went gone
    got gotten took taken made bought sold left quit met saw seen won lost ran began begun became broke broken
    built wrote written found gave given grew grown flew flown drove driven chose chosen spent taught told
    said thought felt knew known came brought caught heard kept paid sent ate eaten fell done sang drew threw
    rode swam tore hurt forgot forgotten held led sat wore worn fought retook rewrote rebuilt hit set shot
    stood woke slept fed hung spoke spoken stuck lent stole meant understood
""")
ACTIVITY = any_of("""
    eat drink smoke play wear watch read listen cook bake run swim cycle bike ride hike climb travel fly
    commute buy shop purchase practi[sc]e train collect volunteer coach mentor exercise follow consume attend
    rent drive walk paint sing dance wake sleep visit use date book fast vape meditate knit ski surf gamble
""")
_PASTIME = any_of("""
    eating drinking smoking vaping playing running swimming cycling hiking climbing driving painting dancing
""")
ACTIVITY_ING = rf"{_PASTIME}(?! (?:the|this|that|it|my|into|out)\b)"  # and not "running the tests"
_KIN = any_of("""
    wife husband partner spouse girlfriend boyfriend fiancee? mother mom mum father dad parent sister brother
    sibling son daughter kid child children baby toddler twin grandma grandpa aunt uncle cousin niece nephew
    friend buddy roommate flatmate neighbou?r colleague coworker boss manager family dog cat puppy pup kitten
    pet
""")
KIN = f"(?:(?:step|grand|ex-)?{_KIN}(?:-in-law)?)"
PET = any_of("""
    dog cat puppy puppies pup kitten pet rabbit hamster parrot turtle snake horse guinea_pig bird fish beagle
    lab(?:rador)? retriever terrier poodle collie spaniel shepherd bulldog husky corgi dachshund pug greyhound
""")
PROJECT = any_of("""
    project app application repo repository codebase code_base backend back-end frontend front-end api service
    stack database db site website product platform monorepo pipeline ci infra infrastructure cluster server
    team company startup library production prod staging
""")
# Things of which people have one, so that a new one replaces the last.
ONE_OF = any_of("""
    name last_name surname nickname pronouns birthday age address timezone time_zone job occupation employer
    major hometown budget salary blood_type (?:shoe_|dress_)?size editor ide os shell browser laptop phone car
    bank manager boss doctor dentist landlord wife husband partner native_language mother_tongue database db
    stack deadline username handle therapist accountant lawyer vet
""")
WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = any_of("january february march april may june july august september october november december")
TIME = "(?:just )?" + any_of(rf"""
    yesterday today tomorrow tonight recently lately currently nowadays these_days right_now the_other_day
    (?:last|next|this(?:_past)?)_[a-z]+ (?:on_)?{WEEKDAY} (?:back_)?in_(?:\d{{4}}|{_MONTH})
    (?:a_)?\w+_(?:of_)?(?:day|week|weekend|month|year)s?_(?:ago|back)
""")
OCCUPATION = any_of("""
    [a-z]{3,}(?:ologist|ician|apist) engineer developer dev programmer designer architect scientist analyst
    manager director consultant researcher professor lecturer teacher tutor student nurse doctor surgeon
    dentist pharmacist midwife paramedic vet veterinarian psychiatrist lawyer attorney paralegal accountant
    auditor banker chef waiter waitress barista bartender journalist editor translator librarian pilot plumber
    carpenter mechanic farmer firefighter officer soldier cashier receptionist assistant administrator admin
    sysadmin recruiter marketer realtor agent worker contractor intern ceo cto cfo pm sre lead economist
    illustrator chemist physicist
    specialist coordinator copywriter hairdresser welder salesperson
""")
DIET = any_of("vegan vegetarian pescatarian pescetarian flexitarian omnivore carnivore")
CONDITION = any_of("""
    [a-z]{3,}(?:itis|osis|emia|algia|phobia|pathy|plegia|lexia) allerg(?:y|ies) intolerances? disease disorder
    syndrome condition deficiency disability impairment injury diabetes asthma epilepsy cancer adhd autism ocd
    ptsd ibs gerd pcos copd eczema migraines? insomnia apnea apnoea hypertension blood_pressure cholesterol
    depression anxiety celiac coeliac gout vertigo sickness reflux pacemaker rosacea acne lupus crohn'?s pain
    dementia alzheimer'?s parkinson'?s schizophrenia fibromyalgia hearing_loss hypothyroidism limited_mobility
    (?:bad|weak|injured|sensitive|dry|oily)_(?:knees?|back|hips?|shoulder|ankle|skin|stomach|heart)
    (?:knee|back|heart|joint|mobility|kidney|health|skin|sleep|vision|balance)_(?:problems?|issues?)
    (?:respiratory|digestive|breathing|hearing)_(?:problems?|issues?)
""")

BE = "be(?:en)?"
FEW = r"(?:[\w'+/-]+,? ){0,3}?"
MODIFIERS = r"(?:(?!(?:of|to|for|with|about|in|on|at|that|who|and|from)\b)[\w'+/-]+,? ){0,4}?"
NUMBER = any_of(r"an? one two three four five six \d+")
NOUN_END = (
    r"(?= (?:at|in|for|with|from|who|and|by|on|of|now|based|working|living|but|so|since|any ?more|any longer"
    r"|again|these days)\b|[,.!;]|$)"
)
# Nothing follows but a date: "we broke up last week", and not "we broke up the monolith".
ONLY_WHEN = rf"(?=\W*$|,| (?:{TIME}|now|again|and|but|so)\b)"
DIED = r"(?:died|passed away)(?! (?:laughing|of (?:laugh|embarr|bored)|inside|in \w+ (?:game|dream)))"
# A place or a company, which people often type without a capital.
PROPER = (
    r"(?:the (?=uk|us|united|netherlands|bay|philippines))?"
    r"(?!(?:an?|the|my|our|his|her|home|fear|nights?|weekends?|school|college|work|town|hope|with|bed|front"
    r"|myself|free|fun|money|scale|least|most|all|constant|peace|denial|hours|long|\d\w*)\b)"
    r"[^,]+?(?= (?:with|as|on|in|at|for|from|near|and|to|where|when|which)\b|[,!]|(?<! st)\.(?!\w)|$)"
)

# Words that could be said of anything: a statement made only of these tells nothing about anyone.
EMPTY = stopwords.ENGLISH | word_set("""
    thing stuff something anything everything nothing someone anyone everyone other way time moment day lot
    bit ton kind sort type part one two three second third place life world people person folk idea thought
    feeling vibe journey experience chance opportunity opportunities difference impact change progress step
    goal dream passion purpose joy happiness peace love hope support strength motivation inspiration energy
    challenge effort success growth memory memories future path point sense fun blast break look try shot go
    best better good great nice cool awesome amazing wonderful fantastic incredible beautiful lovely special
    big huge little small new old real true whole right wrong bad hard tough easy positive happy glad proud
    excited exciting grateful thankful lucky busy sure ready able important different many much even still
    always never ever yet already back away around along together ahead forward soon later recently lately
    today yesterday tomorrow tonight last next ago week weekend month year night morning now well pretty super
    quite definitely totally especially currently actually finally absolutely usually every another several
    couple first like get getting got make making made take taking keep keeping going see seeing seen give
    giving feel help helping stay staying put find finding come coming trying need want know think work
    working done use using start started enjoy share sharing spend spending push pushing focus focused bring
    grow connect inspire looking hearing having thank question problem issue error bug trouble doubt answer
    reason plan option word advice tip lol haha monday tuesday wednesday thursday friday saturday sunday crazy
    wild intense unexpected meaningful similar unique interest power potential attitude story project setback
    incident milestone major total load plenty enough usual bigger fair fan situation matter level side area
    aspect stage bunch piece number chat conversation interesting funny anyway happen result rookie newbie
    particular tasty successful field personal strong bond common platform adventure information detail hobby
    option version device thingy imaginative powerful mindset perspective insight emotion lesson
    hobbies rush january february march april june july august september october november december
""")

NOUNS = {
    **{"mom": "mother", "mum": "mother", "dad": "father", "boss": "manager", "neighbor": "neighbour"},
    **{"color": "colour", "ide": "editor", "db": "database", "time zone": "timezone", "film": "movie"},
    **{"job": "occupation", "last name": "surname"},
}
