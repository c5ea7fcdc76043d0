-- The decision script is this file, one file for each algorithm, ban.lua, holds.lua and decide.lua, in that order.
-- Times are in microseconds. Numbers are doubles, so every value is kept a whole number below 2^53.

local call, pack, unpackFrom, format = redis.call, struct.pack, struct.unpack, string.format
local floor, min, max = math.floor, math.min, math.max

local input = ARGV[1]
local callNumber, clientClock, now, graceMillis, wholeKeys, ruleCount, runCount, at = unpackFrom('<dBddHHH', input)

-- By each key's number; only a key that has changed has a life.
-- MGET gives nothing for a key of another type, and SET replaces it, so one bad key harms nobody.
local keys = KEYS
local values, lives = call('MGET', unpack(keys, 1, wholeKeys)), { false, false, false }

-- A call that changes anything leaves its number and its reply in a receipt, so that sending it again changes nothing.
-- The instance uses a receipt's key for one call at a time, with rising numbers; a lower number is a call that it gave up.
local RECEIPT = 2
if values[RECEIPT] and #values[RECEIPT] >= 8 then
  local ahead = unpackFrom('<d', values[RECEIPT]) - callNumber
  if ahead >= 0 and ahead < 2 ^ 32 then
    return ahead == 0 and values[RECEIPT]:sub(9) or ''
  end
end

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

-- By name, functions that take a rule (tokens, period, capacity, maxWait, maxUsed, edges) and return its step:
--
--   step(value, key, cost, mayWait, chargedToken) -> wait, refundToken, remaining, reset, newValue, life
--
-- A step reads a key's value as of now. It charges a cost whose wait is within mayWait, or refunds a negative one if
-- the charge that gave chargedToken still counts. A positive cost with such a token is charged as of that charge.
-- It gives no new value if the old one will do. Dropping the new value undoes a charge; a refund is never undone.
local algorithms = {}

-- By number, the keys that are not read whole. Each has a method save(value, lifeMillis).
local paged = {}

-- Each step is one rule on one key; see Steps.java. The placeholders spare Lua growing the tables for a lone decision.
local RULE, STEP, STEP_BYTES, ANY_WAIT = '<sdddddB', '<BBHhddd', 30, math.huge
local stepOf, ruleAt, reply, replied = { false }, { false }, { '' }, 0

-- What the steps of one charge tell each other: the budget's held tokens, and how long a limit is used up for.
local heldTokens, usedUpFor = 0, 0

-- For a group of steps: how many holds it takes if it is admitted, and whether its remaining steps' costs are void.
local pendingCount, voided = 0, false

-- Runs a command that reads a key. A key of another type gives an empty string, and any other error fails the call.
local function readAnyType(...)
  local value = redis.pcall(...)
  if type(value) ~= 'table' then
    return value
  end
  return value.err:find('WRONGTYPE', 1, true) and '' or call(...)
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
local function window(period, edges, moment)
  local origin = 0
  if edges then
    for i = 1, 3 do
      if moment >= edges[i] and moment < edges[i + 1] then
        return edges[i], edges[i + 1]
      end
    end
    origin = moment < edges[1] and edges[1] or edges[4]
  end
  local start = moment - (moment - origin) % period
  return start, start + period
end
