"""The classes of English words that its patterns share."""

from langgraph_souvenir.core.extraction.rules.grammar import any_of
from langgraph_souvenir.core.text import stopwords

ADVERB = (
    r"(?:(?!(?:ap|re|sup|com|multi|im)ply\b|rely\b|rally\b|family\b|italy\b|rarely\b|hardly\b)[a-z]{2,}ly|"
    + any_of("also just still now always often much even already kinda both all ever very quite super so too sometimes")
    + ")"
)
HABITUAL = any_of("always usually often only exclusively strictly typically generally normally mostly mainly regularly solely primarily")
PAST = (
    r"(?:(?!(?:need|feed|breed|speed|proceed|succeed|exceed|shed|embed)\b)[a-z]{2,}ed|"
    + any_of(
        "was were had did went gone got gotten took taken made bought sold left quit met saw seen won lost ran "
        "began begun became broke broken built wrote written found gave given grew grown flew flown drove "
        "driven chose chosen spent taught told said thought felt knew known came brought caught heard kept "
        "paid sent ate eaten fell done sang drew threw rode swam tore hurt forgot held led sat"
    )
    + ")"
)
KIN = (
    "(?:(?:step|grand|ex-)?"
    + any_of(
        "wife husband partner spouse girlfriend boyfriend fiancee? mother mom mum father dad parent sister brother "
        "sibling son daughter kid child children baby toddler twin grandma grandpa aunt uncle cousin niece nephew "
        "friend buddy roommate flatmate neighbou?r colleague coworker boss manager family dog cat puppy pup kitten pet"
    )
    + "(?:-in-law)?)"
)
PET = any_of("dog cat puppy puppies pup kitten pet rabbit hamster parrot turtle snake horse guinea_pig bird fish")
PROJECT = any_of(
    "project app application repo repository codebase code_base backend back-end frontend front-end api service "
    "stack database db site website product platform monorepo pipeline ci infra infrastructure cluster server "
    "team company startup library production prod staging"
)
_DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = any_of("january february march april may june july august september october november december")
TIME = (
    r"(?:(?:just )?(?:yesterday|today|tomorrow|tonight|recently|lately|currently|nowadays|these days|right now"
    rf"|the other day|(?:last|next|this(?: past)?) [a-z]+|(?:on )?{_DAY}|(?:back )?in (?:\d{{4}}|{_MONTH})"
    r"|(?:a )?\w+ (?:of )?(?:day|week|weekend|month|year)s? (?:ago|back)))"
)
OCCUPATION = (
    r"(?:[a-z]{3,}(?:ologist|ician|apist)|"
    + any_of(
        "engineer developer dev programmer designer architect scientist analyst manager director consultant "
        "researcher professor lecturer teacher tutor student nurse doctor surgeon dentist pharmacist midwife "
        "paramedic vet veterinarian psychiatrist lawyer attorney paralegal accountant auditor banker chef waiter "
        "waitress barista bartender journalist editor translator librarian pilot plumber carpenter mechanic "
        "farmer firefighter officer soldier cashier receptionist assistant administrator admin sysadmin "
        "recruiter marketer realtor agent worker contractor intern ceo cto cfo pm sre lead economist chemist "
        "physicist specialist coordinator copywriter hairdresser welder salesperson"
    )
    + ")"
)
DIET = any_of("vegan vegetarian pescatarian pescetarian flexitarian omnivore carnivore")
CONDITION = (
    r"(?:[a-z]{3,}(?:itis|osis|emia|algia|phobia|pathy|plegia|lexia)|"
    + any_of(
        "allerg(?:y|ies) intolerances? disease disorder syndrome condition deficiency disability impairment "
        "injury diabetes asthma epilepsy cancer adhd autism ocd ptsd ibs gerd pcos copd eczema migraines? "
        "insomnia apnea apnoea hypertension blood_pressure cholesterol depression anxiety celiac coeliac gout "
        "vertigo sickness reflux pacemaker rosacea acne lupus crohn'?s pain hearing_loss hypothyroidism "
        "(?:bad|weak|injured|sensitive|dry|oily)_(?:knees?|back|hips?|shoulder|ankle|skin|stomach|heart) "
        "(?:knee|back|heart|joint|mobility|kidney|health)_(?:problems?|issues?)"
    )
    + ")"
)

# Words that could be said of anything: a statement made only of these tells nothing about anyone.
EMPTY = stopwords.ENGLISH | frozenset(
    """
thing stuff something anything everything nothing someone anyone everyone other way time moment day lot bit ton
kind sort type part one place life world people person folk idea thought feeling vibe journey experience
chance opportunity difference impact change progress step goal dream passion purpose joy happiness peace love
hope support strength motivation inspiration energy challenge effort success growth memory future path point
sense fun blast break look try shot go best better good great nice cool awesome amazing wonderful fantastic
incredible beautiful lovely special big huge little small new old real true whole right wrong bad hard tough
easy positive happy glad proud excited exciting grateful thankful lucky busy sure ready able important different
many much even still always never ever yet already back away around along together ahead forward soon later
recently lately today yesterday tomorrow tonight last next ago week weekend month year night morning now well
pretty super quite definitely totally especially currently every another several couple first like get getting
got make making made take taking keep keeping going see seeing seen give giving feel help helping stay staying
put find finding come coming trying need want know think work working done use using start started enjoy share
sharing spend spending push pushing focus focused bring grow connect inspire looking hearing having thank
question problem issue error bug trouble doubt answer reason plan option word advice tip few lol haha
""".split()
)
