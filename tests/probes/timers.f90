program timers
  implicit none
  integer, save :: whole(2) = 0, residual(2) = 0
  character(len=20) :: padded = '  solve'
  integer :: i
  call tau_profile_init()
  call tau_profile_timer(whole, 'whole &  program')
  call tau_profile_set_node(0)
  call tau_profile_start(whole)
  call tau_register_event(residual, 'residual')
  call tau_metadata('deck', padded)
  do i = 1, 3
    call tau_start(padded)
    call tau_event(residual, dble(i))
    call tau_stop('solve')
  end do
  call tau_sampling_pause()
  call tau_start('paused')
  call tau_stop('paused')
  call tau_sampling_resume()
  call tau_profile_stop(whole)
end program
