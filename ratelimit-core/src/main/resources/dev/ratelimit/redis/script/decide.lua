-- Runs a batch: reads its keys at once, takes its steps in order, and writes each changed key once.
-- Batch.java and Steps.java describe the input, and Reply.java the reply. The twin of the deciding is Trial.java.

local STEP, STEP_BYTES = '<BBHhddd', 30
local CHARGE, PEEK, FOLLOW, ADJUST, TOTALS = 0, 1, 2, 3, 4
local ENDS_NOTHING, ENDS_GROUP = 0, 2
local NO_WAIT_FITS = -math.huge

-- Placeholders spare Lua growing the tables for a lone decision.
local stepOf, at = { false }, rulesAt
for rule = 1, ruleCount do
  local name, tokens, period, capacity, maxWait, maxUsed, calendar
  name, tokens, period, capacity, maxWait, maxUsed, calendar, at = unpackFrom('<sdddddB', input, at)
  local edges = calendar == 1 and { unpackFrom('<dddd', input, at) }
  at = edges and edges[5] or at
  stepOf[rule] = algorithms[name](tokens, period, capacity, maxWait, maxUsed, edges)
end

-- By each key's number; only a key that has changed has a life.
-- MGET gives nothing for a key of another type, and SET replaces it, so one bad key harms nobody.
local keys = KEYS
local values, lives = wholeKeys > 0 and call('MGET', unpack(keys, 1, wholeKeys)) or {}, { false }
local reply, replied = { '' }, 0

-- Most groups are admitted, so each is charged as it is read. If a step does not fit, the earlier ones are undone and
-- the group starts again as refused, which reads every step and keeps only bans and changes of limit.
local groupAt, repliedBefore, undo, undoable = at, 0, {}, 0
local refused, lastRefused, usedUpFor = false, false, 0
local inputBytes = #input
while at <= inputBytes do
  local kind, ends, rule, key, cost, patience, extra = unpackFrom(STEP, input, at)
  refused = refused or kind == PEEK or (lastRefused and kind == FOLLOW)
  local wait, mark, remaining, reset, value, life =
    stepOf[rule](values[key], key, cost, refused and NO_WAIT_FITS or patience, refused and usedUpFor or extra)

  if wait > patience and not refused then
    for i = 1, undoable, 3 do
      values[undo[i]], lives[undo[i]] = undo[i + 1], undo[i + 2]
    end
    if kind == TOTALS then
      groupAt = at + extra * STEP_BYTES
    end
    at, replied, undoable, refused = groupAt, repliedBefore, 0, kind ~= TOTALS
  else
    if value and kind ~= PEEK then
      if ends ~= ENDS_GROUP then
        undo[undoable + 1], undo[undoable + 2], undo[undoable + 3] = key, values[key], lives[key]
        undoable = undoable + 3
      end
      values[key], lives[key] = value, life
    end
    if refused then
      usedUpFor = ends == ENDS_NOTHING and max(usedUpFor, wait > extra and wait or 0) or 0
    end
    if kind ~= ADJUST then
      replied = replied + 1
      reply[replied] = pack('<Bdddd', refused and 0 or 1, wait, mark, remaining, reset)
    end
    at = at + STEP_BYTES
    if ends == ENDS_GROUP then
      if kind == CHARGE then
        lastRefused = refused
      elseif kind == TOTALS then
        break
      end
      groupAt, repliedBefore, undoable, refused = at, replied, 0, false
    end
  end
end

-- Only a damaged value asks for more, and an expiry that Redis refused would fail the whole call.
local LONGEST_LIFE = horizon - now
local lastLife, lifeMillis
for key = wholeKeys - #keys, wholeKeys do
  local life = lives[key]
  if life then
    if life ~= lastLife then
      -- Formatted here because some Redis versions pass a round number to a command in exponent form. Redis counts
      -- the expiry from a clock that it cut to milliseconds before TIME was read, hence the extra two.
      local bounded = life > 0 and (life < LONGEST_LIFE and life or LONGEST_LIFE) or 0
      lastLife, lifeMillis = life, format('%d', bounded / 1000 + 2 + graceMillis)
    end
    if key > 0 then
      call('SET', keys[key], values[key], 'PX', lifeMillis)
    else
      paged[key]:save(values[key], lifeMillis)
    end
  end
end
return table.concat(reply, '', 1, replied)
