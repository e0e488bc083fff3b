format: 1
tasks:
  - request: Sign up Ada Moreno, ada@example.com.
    calls: ['create_account(name="Ada Moreno", email="ada@example.com")']
  - request: Book me a flight to Lima.
    expect: decline
