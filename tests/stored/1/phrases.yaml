format: 1
tools:
  add_credit:
    requests: ["Refuel {account_id} with {amount}."]
  open_ticket:
    values:
      subject: [Charged twice for March]
