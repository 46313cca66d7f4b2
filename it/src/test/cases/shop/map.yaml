schemes:
  by_product: {type: hash}
  by_login:   {type: hash}
  by_code:    {type: hash}
  by_city:    {type: hash}
  by_device:  {type: hash}
  by_token:   {type: hash}
  by_day:     {type: hash}
  by_moment:  {type: hash}
  by_serial:  {type: hash}
tables:
  customers: {key: id}
  orders:    {key: customer_id}
  items:     {key: customer_id}
  notes:     {key: customer_id}
  refunds:   {key: customer_id}
  disputes:  {key: customer_id}
  samples:   {key: id}
  reviews:   {key: product_id, scheme: by_product}
  logins:    {key: name, scheme: by_login}
  visits:    {key: name, scheme: by_login}
  coupons:   {key: code, scheme: by_code}
  cities:    {key: name, scheme: by_city}
  devices:   {key: id, scheme: by_device}
  tokens:    {key: token, scheme: by_token}
  takings:   {key: day, scheme: by_day}
  readings:  {key: taken, scheme: by_moment}
  serials:   {key: id, scheme: by_serial}
  products:  {reference: true}
  lands:     {reference: true}
