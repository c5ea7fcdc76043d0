-- For wrk. Arguments: how many API keys, how many addresses, and the key from which to go through them in order,
-- or -1 to draw them at random. The ids are those of Tier.java.
local prepared, count, upcoming = {}, 0, -1

function init(arguments)
  local addresses = tonumber(arguments[2])
  count, upcoming = tonumber(arguments[1]), tonumber(arguments[3])
  math.randomseed(os.time() + os.clock() * 1e6)
  local head = wrk.format('GET'):sub(1, -3)
  for i = 0, count - 1 do
    local address = i % addresses
    prepared[i] = string.format('%sX-API-Key: key-%d\r\nX-Forwarded-For: 198.18.%d.%d\r\n\r\n',
      head, 1000000000 + i, math.floor(address / 256), address % 256)
  end
end

function request()
  if upcoming < 0 then
    return prepared[math.random(count) - 1]
  end
  upcoming = upcoming + 1
  return prepared[(upcoming - 1) % count]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('RESULT %d %d %d %d %d %d\n', summary.requests, errors.status, summary.duration,
    latency:percentile(50), latency:percentile(99), errors.connect + errors.read + errors.write + errors.timeout))
end
