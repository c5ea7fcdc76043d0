-- The decision script is this file, one file for each algorithm, standing.lua and decide.lua, in that order.
-- Times are in microseconds. Numbers are doubles, so every value is kept a whole number below 2^53.
-- Some tables start with placeholders, which spares Lua growing them on the commonest call: one decision.

local call, pack, unpackFrom, format = redis.call, struct.pack, struct.unpack, string.format
local floor, min, max = math.floor, math.min, math.max

local input = ARGV[1]
local clientClock, now, graceMillis, wholeKeys, quotaCount, at = unpackFrom('<BddHH', input)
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

-- By name, the algorithms that this call uses. Redis runs the whole script each time, so only those define themselves.
-- An algorithm is a table of functions that mirror Usage.java, on a state that lasts for one call:
--   open(value, rule, key) -> state as of now, and whether a changed limit has altered it
--   reopen(state, oldRule, rule) -> the same; only for an algorithm whose state depends on the limit
--   wait(state, rule, cost)    charge(state, rule, tokens) -> mark    refund(state, rule, tokens, mark)
--   read(state, rule) -> remaining, reset          save(state, rule, key)
local algorithms = {}

local quotas = {}
for q = 1, quotaCount do
  local ban, hasStanding, shadow, ruleCount
  ban, hasStanding, shadow, ruleCount, at = unpackFrom('<dBBB', input, at)
  local quota = { false, ban = ban, shadow = shadow == 1 }
  if hasStanding == 1 then
    quota.standing, algorithms.standing = { algorithm = 'standing' }, true
  end
  for r = 1, ruleCount do
    local name, tokens, period, capacity, maxCost, maxWait, maxUsed, calendar
    name, tokens, period, capacity, maxCost, maxWait, maxUsed, calendar, at = unpackFrom('<sddddddB', input, at)
    local edges = calendar == 1 and { unpackFrom('<dddd', input, at) }
    at = edges and edges[5] or at
    algorithms[name] = true
    quota[r] = {
      algorithm = name, tokens = tokens, period = period, capacity = capacity,
      maxCost = maxCost, maxWait = maxWait, maxUsed = maxUsed, edges = edges,
    }
  end
  quotas[q] = quota
end

-- The exact quotient and remainder of (a * b + c) / divisor, also where a * b is past 2^53.
local function divide(a, b, c, divisor)
  local estimate, left = 0, a * b
  if left >= 2 ^ 52 then
    -- What rounding dropped from x * y (Dekker): the products of the factors' halves are exact.
    local function roundingError(x, y)
      local scaledX, scaledY = x * 134217729, y * 134217729
      local highX, highY = scaledX - (scaledX - x), scaledY - (scaledY - y)
      local lowX, lowY = x - highX, y - highY
      return ((highX * highY - x * y) + highX * lowY + lowX * highY) + lowX * lowY
    end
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
  return format('%d', (micros > 0 and micros or 0) / 1000 + 2 + graceMillis)
end
