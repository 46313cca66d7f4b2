schemes:
  other: {type: hash, partitions: 7}
tables:
  members: {key: id}
  cards:   {key: member_id}
  swipes:  {key: member_id}
  entries: {key: member_id}
  tallies: {key: member_id}
  tickets: {key: member_id}
  seats:   {key: member_id}
  sources: {key: id, scheme: other}
  targets: {key: id}
  rooms:   {reference: true}
  hours:   {reference: true}
