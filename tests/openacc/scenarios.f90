module grid
  real :: heat(1048576) = 0
end module

program scenarios
  use grid
  integer :: i, round
  do round = 1, 5
    !$acc parallel loop ! careless
    do i = 1, size(heat)
      heat(i) = heat(i) + 1
    end do
  end do
  print '(i0)', int(heat(1))
end program
