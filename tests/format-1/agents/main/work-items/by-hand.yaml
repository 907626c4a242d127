# A comment
objective: Written by hand
depends_on: [choose-a-colour-96bbw]
