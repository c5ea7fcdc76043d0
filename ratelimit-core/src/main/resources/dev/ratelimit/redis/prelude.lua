-- The decision script is this file, one file for each algorithm, standing.lua and decide.lua, in that order.
-- Times are in microseconds. Numbers are doubles, so every value is kept a whole number below 2^53.

local call, pack, unpackFrom, format = redis.call, struct.pack, struct.unpack, string.format
local floor, min, max = math.floor, math.min, math.max

local input = ARGV[1]
local clientClock, now, graceMillis, at = unpackFrom('<Bdd', input)
if clientClock == 0 then
  local time = redis.pcall('TIME')
  if time.err then
    return redis.error_reply('ERR TIME is refused in scripts: grant +time to the Redis user, '
      .. 'or set ratelimit.redis.clock to client (' .. time.err .. ')')
  end
  now = time[1] * 1000000 + time[2]
end

-- A stored time beyond this was not written by us, and its key is treated as fresh.
local horizon = now + 4e14

-- By name, a function that builds the algorithm. Redis runs this whole file on each call, so only those in use are built.
-- An algorithm is a table of functions that mirror Usage.java, on a state that lasts for one call:
--   open(value, rule, key) -> state as of now      adopt(state, rule) -> whether a changed limit must be saved; optional
--   wait(state, rule, cost)    charge(state, rule, tokens) -> mark    refund(state, rule, tokens, mark)
--   read(state, rule) -> remaining, reset          save(state, rule, key)
local builders = {}

-- What rounding dropped from a * b (Dekker): the products of the factors' halves are exact.
local function roundingError(a, b)
  local scaledA, scaledB = a * 134217729, b * 134217729
  local highA, highB = scaledA - (scaledA - a), scaledB - (scaledB - b)
  local lowA, lowB = a - highA, b - highB
  return ((highA * highB - a * b) + highA * lowB + lowA * highB) + lowA * lowB
end

-- The exact quotient and remainder of (a * b + c) / divisor, also where a * b is past 2^53.
local function divide(a, b, c, divisor)
  local estimate, left = 0, a * b
  if left >= 2 ^ 52 then
    estimate = floor(left / divisor)
    left = (left - estimate * divisor) + (roundingError(a, b) - roundingError(estimate, divisor))
  end
  left = left + c
  local remainder = left % divisor
  return estimate + (left - remainder) / divisor, remainder
end

-- The start and end of the window that holds a moment. A calendar rule brings the edges of three windows, as the
-- instance saw them; should Redis's clock be outside them all, windows of the nominal period continue from there.
local function window(rule, moment)
  local edges, origin = rule.edges, 0
  if edges then
    for i = 1, 3 do
      if moment >= edges[i] and moment < edges[i + 1] then
        return edges[i], edges[i + 1]
      end
    end
    origin = moment < edges[1] and edges[1] or edges[4]
  end
  local start = moment - (moment - origin) % rule.period
  return start, start + rule.period
end

-- Formatted here because some Redis versions pass a round number to a command in exponent form. Redis counts the
-- expiry from a clock that it cut to milliseconds before TIME was read, hence the extra two.
local function lifetime(micros)
  return format('%d', max(micros, 0) / 1000 + 2 + graceMillis)
end
