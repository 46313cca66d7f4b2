schemes:
  by_name: {type: hash}
tables:
  users:  {key: id}
  posts:  {key: user_id}
  logins: {key: name, scheme: by_name}
  tags:   {reference: true}
