title: Cards and comparability
markers: [$.metric_card, $.metric_cards]
applies: names_cards(value)
facts:
  cards:
    when: &cards [$.metric_card, "$.metric_cards[*]"]
    key: name_in(value, 'id')
    data: name_in(value, 'version')
rules:
  - id: CARD.REFERENCE
    when: "$.claims[*].card"
    assert: card_exists(value)
    level: error
    help: a bare id means a card in this file, then anywhere in the project; file#id names one exactly
    summary: A reference names exactly one card.
    why: A claim or a comparison can be checked only against the definition that it means.
    see: the slides, 2
    examples:
      fail: ["claims: [{id: headline, card: mention-rate, estimate: 0.48}]\n"]
      pass: ["metric_card: {id: mention-rate}\nclaims: [{id: headline, card: mention-rate, estimate: 0.48}]\n"]
