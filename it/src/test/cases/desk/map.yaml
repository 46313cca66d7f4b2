tables:
  tickets: {key: customer_id}
  replies: {key: id}
