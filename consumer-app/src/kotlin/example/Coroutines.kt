package example

import dev.ratelimit.spring.RateLimited
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import org.springframework.stereotype.Service
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RequestMapping
import org.springframework.web.bind.annotation.RequestParam
import org.springframework.web.bind.annotation.RestController

@Service
class Mailer {
    @RateLimited(limit = ["2/h"], key = "#to")
    suspend fun send(to: String): String {
        delay(1)
        return "sent"
    }

    @RateLimited(limit = ["2/h"])
    fun inbox(): Flow<String> = flowOf("a", "b")

    @RateLimited(limit = ["1 concurrent"])
    suspend fun export(work: suspend () -> Unit) = work()
}

@RestController
@RequestMapping("/kotlin")
class Coroutines(private val mailer: Mailer) {
    @GetMapping("/handler")
    @RateLimited(limit = ["2/h"], key = "#name")
    suspend fun handler(@RequestParam name: String) = name

    @GetMapping("/send")
    suspend fun send(@RequestParam to: String) = mailer.send(to)

    @GetMapping("/inbox")
    suspend fun inbox() = mailer.inbox().toList()

    @GetMapping("/export")
    suspend fun export(@RequestParam nested: Boolean) = mailer.export {
        delay(1)
        if (nested) mailer.export {}
    }
}
