format: 1
epoch: 7
shards:
  s0: {url: "jdbc:mysql://db0:3306/shop", weight: 1}
  s1: {url: "jdbc:mysql://[::1]/shop_1?sslMode=VERIFY_IDENTITY", weight: 1}
  "no": {url: "jdbc:mysql://db2/shop", weight: 2}
home: s1
schemes:
  small:
    type: hash
    partitions: 16
    owners:
      s0: "0-3, 9"
      s1: "4-8, 10-15"
  default:
    type: hash
    partitions: 1024
    owners:
      s0: "1-1023/4"
      s1: "2-1023/4"
      "no": "0-1023/4, 3-1023/4"
tables:
  orders: {key: customer_id, scheme: default, unenforced: [boss_fk, nickname_uq]}
  "odd \"name\"": {key: "clé", scheme: small}
  products: {reference: true}
