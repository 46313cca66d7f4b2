tables:
  tickets: {key: customer_id}
  replies: {key: id}
  forms: {key: id}
