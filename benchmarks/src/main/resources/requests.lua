-- For wrk. Arguments: how many API keys, and how many addresses. The ids are those of Tier.java.
local prepared, count = {}, 0

function init(arguments)
  local keys, addresses = tonumber(arguments[1]), tonumber(arguments[2])
  math.randomseed(os.time())
  count = keys
  for i = 1, count do
    local address = math.random(addresses) - 1
    prepared[i] = wrk.format('GET', nil, {
      ['X-API-Key'] = string.format('key-%d', 1000000000 + i - 1),
      ['X-Forwarded-For'] = string.format('198.18.%d.%d', math.floor(address / 256), address % 256),
    })
  end
end

function request()
  return prepared[math.random(count)]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('RESULT %d %d %d %d %d %d\n', summary.requests, errors.status, summary.duration,
    latency:percentile(50), latency:percentile(99), errors.connect + errors.read + errors.write + errors.timeout))
end
