"""Names that grammar cannot tell apart, and that decide whether a fact may replace another."""

from langgraph_souvenir.core.extraction.rules.grammar import any_of, word_set

# Relatives of whom people have one. "My sister" may be another sister next time.
ONE_OF_A_KIND = word_set("wife husband partner spouse girlfriend boyfriend mother father manager family")
PETS = word_set("dog cat puppy pup kitten pet")
_OTHERS = word_set("""
    parent sister brother sibling son daughter kid child baby toddler twin grandma grandpa grandmother
    grandfather aunt uncle cousin niece nephew friend buddy roommate flatmate neighbour colleague coworker
    grandson granddaughter
""")
RELATIVES = ONE_OF_A_KIND | PETS | _OTHERS

WOMEN = word_set("wife girlfriend mother sister daughter grandma grandmother aunt niece granddaughter")
MEN = word_set("husband boyfriend father brother son grandpa grandfather uncle nephew grandson")

# Places that hold towns.
REGIONS = word_set("""
    france germany allemagne spain espagne italy italie portugal belgium belgique switzerland suisse
    netherlands uk england angleterre scotland ecosse wales ireland irlande us usa america states etats canada
    quebec ontario mexico mexique brazil bresil argentina chile colombia peru india inde china chine japan
    japon korea taiwan vietnam thailand indonesia philippines pakistan israel australia australie zealand
    nigeria kenya ghana egypt morocco maroc algeria algerie tunisia tunisie senegal poland pologne sweden
    suede norway denmark finland austria autriche hungary romania czechia greece turkey ukraine russia europe
    asia asie africa afrique california texas florida oregon colorado ohio illinois michigan virginia carolina
    arizona massachusetts bavaria bretagne brittany normandie normandy provence alsace countryside campagne
    banlieue downtown suburbs
""")

# One also "moves to" these, without leaving home.
NOT_PLACES = any_of(r"""
    linux ubuntu debian fedora arch nixos windows mac(?:os)? android ios iphone aws azure gcp google
    cloudflare heroku vercel netlify docker kubernetes k8s terraform git(?:hub|lab)? bitbucket jira linear
    notion obsidian slack teams discord figma postgres(?:ql)? mysql mariadb sqlite mongo(?:db)? redis kafka
    snowflake python typescript javascript rust go(?:lang)? java kotlin swift ruby php elixir react vue svelte
    angular django fastapi flask rails node deno bun vite pnpm npm yarn uv poetry (?:neo)?vim emacs zed
    vs_?code cursor firefox chrome graphql tailwind \w+\.?js \w+\.io v?\d.* management sales marketing
    production prod staging main microservices remote tears step part-time full-time (?:back|front)end
""")
