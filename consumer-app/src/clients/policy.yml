    partner: { limit: 2/h, key: "param:client", urls: "http://127.0.0.1:*/partner" }
