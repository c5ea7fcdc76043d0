-- Runs a batch: takes its steps in order, and writes each changed key once.
-- Batch.java and Steps.java describe the input, and Reply.java the reply. The twin of the deciding is Trial.java.

local CHARGE, ADJUST, TOTALS, FOLLOW, REFUSE, PEEK = 0, 1, 2, 3, 4, 5
local ENDS_NOTHING, ENDS_GROUP = 0, 2
local NO_WAIT_FITS = -math.huge

for rule = 1, ruleCount do
  local name, tokens, period, capacity, maxWait, maxUsed, calendar
  ruleAt[rule] = at
  name, tokens, period, capacity, maxWait, maxUsed, calendar, at = unpackFrom(RULE, input, at)
  local edges = calendar == 1 and { unpackFrom('<dddd', input, at) }
  at = edges and edges[5] or at
  stepOf[rule] = algorithms[name](tokens, period, capacity, maxWait, maxUsed, edges)
end

local RUN, RUN_BYTES = '<HH', 4
local runAt, totalCount, stepsReplaced = at, 0, 0
at = at + runCount * RUN_BYTES

-- Most groups are admitted, so each is charged as it is read. If a step does not fit, the earlier ones are undone and
-- the group starts again as refused, which reads every step and keeps only bans and changes of limit.
local groupAt, repliedBefore, undo, undoable = at, 0, {}, 0
local refused, lastRefused = false, false
local inputBytes = #input
while at <= inputBytes do
  local kind, ends, rule, key, cost, mayWait, chargedToken = unpackFrom(STEP, input, at)
  refused = refused or (kind >= FOLLOW and (kind > FOLLOW or lastRefused))
  local wait, refundToken, remaining, reset, value, life =
    stepOf[rule](values[key], key, voided and 0 or cost, refused and NO_WAIT_FITS or mayWait, chargedToken)

  if wait > mayWait and not refused then
    for i = undoable - 2, 1, -3 do
      values[undo[i]], lives[undo[i]] = undo[i + 1], undo[i + 2]
    end
    if kind == TOTALS then
      totalCount, stepsReplaced, runAt = unpackFrom(RUN, input, runAt)
      groupAt = groupAt + totalCount * STEP_BYTES
    end
    at, replied, undoable, refused, pendingCount = groupAt, repliedBefore, 0, kind ~= TOTALS, 0
  else
    if value and kind ~= PEEK then
      if ends ~= ENDS_GROUP then
        undo[undoable + 1], undo[undoable + 2], undo[undoable + 3] = key, values[key], lives[key]
        undoable = undoable + 3
      end
      values[key], lives[key] = value, life
    end
    if refused then
      if ends ~= ENDS_NOTHING then
        usedUpFor = 0
      elseif wait > 0 and kind ~= PEEK and (heldTokens == 0 or remaining + heldTokens < cost) then
        local _, _, _, _, maxWait = unpackFrom(RULE, input, ruleAt[rule])
        usedUpFor = wait > maxWait and max(usedUpFor, wait) or usedUpFor
      end
    end
    replied = replied + 1
    reply[replied] = pack('<Bdddd', refused and 0 or kind == TOTALS and 2 or 1, wait, refundToken, remaining, reset)
    at = at + STEP_BYTES
    if ends == ENDS_GROUP then
      if pendingCount > 0 then
        holdSteps.enterPending()
      end
      if kind == CHARGE then
        lastRefused = refused
      elseif kind == TOTALS then
        totalCount, stepsReplaced, runAt = unpackFrom(RUN, input, runAt)
        at = at + stepsReplaced * STEP_BYTES
      end
      groupAt, repliedBefore, undoable, refused, pendingCount, voided = at, replied, 0, false, 0, false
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

local answer = table.concat(reply, '', 1, replied) .. pack('<d', now)
-- A call with no steps asks after one whose reply was lost. Its receipt keeps that one from running late.
if lastLife or ruleCount == 0 then
  call('SET', keys[RECEIPT], input:sub(1, 8) .. answer, 'PX', '600000')
end
return answer
